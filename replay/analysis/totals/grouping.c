#include "replay/analysis/totals/grouping.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

static const char *find_job(struct row_query *query)
{
    snprintf(query->label.text, sizeof query->label.text, "%" PRIu64, query->job->id);
    return query->label.text;
}

static const char *find_array(struct row_query *query)
{
    if (!query->job->in_array)
        return find_job(query);
    snprintf(query->label.text, sizeof query->label.text, "%" PRIu64 "_*", query->job->array_job);
    return query->label.text;
}

static const char *find_app(struct row_query *query)
{
    return query->lane->name;
}

static const char *find_node(struct row_query *query)
{
    return query->node;
}

static const char *find_user(struct row_query *query)
{
    return query->job->group.user;
}

static const char *find_account(struct row_query *query)
{
    return query->job->group.account;
}

static const char *find_month(struct row_query *query)
{
    time_t time_s = (time_t)(query->time_ms / 1000);
    struct tm date;
    if (!job_has_dates(query->job) || !localtime_r(&time_s, &date))
        return "";
    strftime(query->label.text, sizeof query->label.text, "%Y-%m", &date);
    struct tm next = {.tm_year = date.tm_year, .tm_mon = date.tm_mon + 1, .tm_mday = 1, .tm_isdst = -1};
    /* Where clocks go back at midnight, the month's end may seem to have passed. */
    query->until_ms = 1000 * MAX_OF((int64_t)mktime(&next), (int64_t)time_s + 1);
    return query->label.text;
}

const struct grouping groupings[] = {
    {"job", "JOB", KEY_NONE, find_job, .reach = ROWS_OF_JOB},
    {"array", "ARRAY", KEY_NONE, find_array, .reach = ROWS_OF_VIEW},
    {"app", "PROGRAM", KEY_APP, find_app, ROWS_OF_ALL, .of_lanes = true, .by_energy = true},
    {"node", "NODE", KEY_NODE, find_node, ROWS_OF_ALL, .of_nodes = true},
    {"user", "USER", KEY_USER, find_user, ROWS_OF_ALL, .by_energy = true},
    {"account", "ACCOUNT", KEY_ACCOUNT, find_account, ROWS_OF_ALL, .by_energy = true},
    {"month", "MONTH", KEY_MONTH, find_month, .reach = ROWS_OF_ALL},
    {.name = "region"},
    {0},
};

const struct grouping *grouping_by_name(const char *name)
{
    for (const struct grouping *grouping = groupings; grouping->name; grouping++)
        if (strcasecmp(grouping->name, name) == 0)
            return grouping;
    return NULL;
}
