#include "replay/analysis/summary/policy.h"

#include "replay/analysis/pass/node_cursor.h"
#include "replay/model/event_cursor.h"

enum { SAVINGS = KEY_EST_TIME_PENALTY_PCT - KEY_EST_ENERGY_SAVING_PCT + 1 };

struct earl_estimates {
    double savings_pct[SAVINGS], weights[SAVINGS], phases_us[PHASE_LAST];
};

/* The closing totals come last, and replace what the running reports added up to. */
static void read_events(const struct lane *lane, struct earl_estimates *claims)
{
    struct event_cursor cursor;
    struct event phase = {0};
    bool has_totals = false;
    double totals_us[PHASE_LAST] = {0};
    double timed_us[PHASE_LAST + 1] = {0};
    event_cursor_open(&cursor, lane, lane->start_ms, lane->end_ms);
    for (const struct event *event; (event = event_cursor_next(&cursor));) {
        uint64_t type = event->type;
        if (type - EVENT_ENERGY_SAVING < SAVINGS) {
            claims->savings_pct[type - EVENT_ENERGY_SAVING] += (double)event->value;
            claims->weights[type - EVENT_ENERGY_SAVING]++;
        } else if (type - EVENT_MEAN_ENERGY_SAVING < SAVINGS) {
            claims->savings_pct[type - EVENT_MEAN_ENERGY_SAVING] = (double)event->value;
            claims->weights[type - EVENT_MEAN_ENERGY_SAVING] = 1;
        } else if (type - (EVENT_PHASE_TOTAL + 1) < PHASE_LAST) {
            totals_us[type - (EVENT_PHASE_TOTAL + 1)] = known((double)event->value);
            has_totals = true;
        } else if (type == EVENT_PHASE && event->value >= 0 && event->value <= PHASE_LAST) {
            timed_us[phase.value] += 1000 * (double)(event->at_ms - phase.at_ms);
            phase = *event;
        }
    }
    event_cursor_close(&cursor);
    timed_us[phase.value] += 1000 * (double)(lane->end_ms - phase.at_ms);
    for (unsigned i = 0; i < PHASE_LAST; i++)
        claims->phases_us[i] = has_totals ? totals_us[i] : timed_us[i + 1];
}

static struct earl_estimates read_lane(const struct lane *lane)
{
    struct earl_estimates claims = {0};
    struct record record;
    if (lane->events.count > 0)
        read_events(lane, &claims);
    lane_application(lane, 0, &record);
    double elapsed_s = record_number(&record, SLOT_TOTAL_ELAPSED);
    for (unsigned i = 0; i < SAVINGS; i++) {
        /* EARL keeps percentages times seconds. */
        if (elapsed_s > 0 && fabs(record_number(&record, SLOT_ENERGY_SAVING + i)) > 0) {
            claims.savings_pct[i] = record_number(&record, SLOT_ENERGY_SAVING + i);
            claims.weights[i] = elapsed_s;
        }
    }
    for (unsigned i = 0; i < PHASE_LAST; i++)
        if (record_number(&record, SLOT_PHASE_COMPUTE + i) > 0)
            claims.phases_us[i] = record_number(&record, SLOT_PHASE_COMPUTE + i);
    return claims;
}

void policy_add_facts(const struct group *group, struct facts *facts)
{
    struct earl_estimates sum = {0};
    double total_us = 0;
    for (size_t at = 0; at < group->lane_count; at++) {
        const struct lane *lane = group->lanes[at];
        struct earl_estimates claims = read_lane(lane);
        double weight = (double)(lane->end_ms - lane->start_ms + 1);
        for (unsigned i = 0; i < SAVINGS; i++) {
            sum.savings_pct[i] +=
                claims.weights[i] > 0 ? claims.savings_pct[i] / claims.weights[i] * weight : 0;
            sum.weights[i] += claims.weights[i] > 0 ? weight : 0;
        }
        for (unsigned i = 0; i < PHASE_LAST; i++) {
            sum.phases_us[i] += claims.phases_us[i];
            total_us += i < PHASE_CPU_GPU ? claims.phases_us[i] : 0;
        }
    }
    for (unsigned i = 0; i < SAVINGS; i++)
        facts_add_figure(facts, KEY_EST_ENERGY_SAVING_PCT + i, sum.savings_pct[i] / sum.weights[i]);
    for (unsigned i = 0; i < PHASE_LAST; i++)
        facts_add_figure(facts, KEY_PHASE_COMPUTE_FRAC + i, sum.phases_us[i] / total_us);
}
