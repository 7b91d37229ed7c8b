#include "replay/analysis/totals/totals.h"

#include "replay/analysis/summary/job_batches.h"
#include "replay/analysis/totals/job_totals.h"

struct job_result {
    struct job_totals totals;
    struct summary summary; /* only where the rows are jobs */
};

static void add_row_facts(const struct totals *totals, struct total *row, struct facts *facts)
{
    total_add_facts(row, facts);
    if (row->partial_jobs > 0)
        facts_add_text(facts, KEY_SELECTION, totals->selection);
    carbon_add_facts(totals->factors, facts);
}

static int compare_labels(const void *a, const void *b)
{
    return text_compare_natural((*(struct total *const *)a)->label, (*(struct total *const *)b)->label);
}

static int compare_energies(const void *a, const void *b)
{
    double x = (*(struct total *const *)a)->energy.total_j;
    double y = (*(struct total *const *)b)->energy.total_j;
    return x != y ? COMPARE(y, x) : compare_labels(a, b);
}

static void pass_on_rows(struct totals *totals)
{
    const struct grouping *grouping = totals->grouping;
    memory_sort(totals->rows.totals.items, totals->rows.totals.count, sizeof(struct total *),
                grouping->by_energy ? compare_energies : compare_labels);
    for (size_t i = 0; i < totals->rows.totals.count; i++) {
        struct total *row = totals->rows.totals.items[i];
        struct facts facts = {0};
        if (grouping->key)
            facts_add_text(&facts, grouping->key, row->label);
        else if (row->in_array)
            facts_add_integer(&facts, KEY_ARRAY_JOB, (int64_t)row->array_job);
        else
            facts_add_integer(&facts, KEY_JOB_ID, (int64_t)row->job_id);
        add_row_facts(totals, row, &facts);
        totals->receive(totals->context, row->label, &facts);
        facts_destroy(&facts);
    }
    total_list_destroy(&totals->rows);
}

static void compute_job(void *context, const struct job *job, struct pass_settings settings, void *own)
{
    const struct totals *totals = context;
    struct job_result *result = own;
    struct pass pass = pass_of_job(job, settings);
    job_totals_add_to_pass(&result->totals, totals->grouping, &pass);
    if (totals->grouping->reach == ROWS_OF_JOB)
        summary_run_pass(&result->summary, &pass, false);
    else
        pass_run(&pass);
}

static void receive_job(void *context, void *own)
{
    struct totals *totals = context;
    struct job_result *result = own;
    const struct total_list *rows = &result->totals.rows;
    total_merge(&totals->all, &result->totals.whole);
    if (totals->grouping->reach == ROWS_OF_JOB) {
        carbon_add_facts(totals->factors, &result->summary.facts);
        totals->receive(totals->context, job_name(result->summary.job).text, &result->summary.facts);
        summary_destroy(&result->summary);
    } else {
        for (struct total **row = rows->totals.items; row < rows->totals.items + rows->totals.count; row++)
            if ((*row)->jobs > 0)
                total_merge(total_list_get(&totals->rows, (*row)->label), *row);
    }
    job_totals_destroy(&result->totals);
}

void totals_add_jobs(struct totals *totals, const struct job *const *jobs, size_t count)
{
    if (count > 0 && !totals->selection)
        totals->selection = text_copy(jobs[0]->selection);
    job_batches_run(jobs, count, summary_pass_settings(&totals->settings),
                    &(struct job_task){totals, sizeof(struct job_result), compute_job, receive_job});
    if (totals->grouping->reach == ROWS_OF_VIEW)
        pass_on_rows(totals);
}

void totals_finish(struct totals *totals, struct facts *all)
{
    pass_on_rows(totals);
    add_row_facts(totals, &totals->all, all);
    total_destroy(&totals->all);
    free(totals->selection);
}
