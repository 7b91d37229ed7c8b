#include "replay/analysis/findings/io_cause.h"

#include "replay/base/quantity.h"

#include <math.h>
#include <string.h>

/* Past this, most of the step's I/O was cached or went elsewhere, so its part in the load is unknown. */
static const double MOST_CREDIBLE_SHARE = 2;

struct explanation {
    const struct thresholds *limits;
    struct facts facts; /* of the file system during the stalls */
    struct buffer text;
};

static double figure(const struct explanation *explanation, enum key key)
{
    return facts_number(&explanation->facts, key);
}

static struct buffer *start_sentence(struct explanation *explanation)
{
    const char *name = facts_text(&explanation->facts, KEY_FS_NAME);
    if (explanation->text.size > 0)
        buffer_put(&explanation->text, " It ");
    else
        buffer_format(&explanation->text, " The file system %s%s", name, *name ? " " : "");
    return &explanation->text;
}

/* EAR misses the master processes, and Darshan the programs that it was not linked to. NaN if unknown. */
static double bytes_of_step(const struct step_summary *step)
{
    double logged_gib = NAN;
    for (size_t i = 0; i < step->logs.count; i++) {
        double gib = facts_number(step->logs.items[i], KEY_DARSHAN_TOTAL_GIBS_POSIX);
        logged_gib = isnan(logged_gib) ? gib : logged_gib + fmax(gib, 0);
    }
    return fmax(facts_number(&step->facts, KEY_IO_MBS_TOTAL) * 0x1p20, logged_gib * 0x1p30);
}

static void put_busy(struct explanation *explanation, double bytes_per_s, double own_share)
{
    struct buffer *text = start_sentence(explanation);
    double cpu_pct = figure(explanation, KEY_FS_AVE_OSS_CPU);
    bool by_others = own_share < explanation->limits->io_own_share;
    buffer_format(text, "was busy%s: it moved %s",
                  by_others       ? " with others' work"
                  : own_share > 0 ? ", but mostly with this step's own I/O"
                                  : "",
                  quantity_si(bytes_per_s, "B/s").text);
    if (cpu_pct >= explanation->limits->io_busy_cpu_pct)
        buffer_format(text, " with its data servers at %.0f%% CPU", cpu_pct);
    if (by_others)
        buffer_format(text, ", of which this step's I/O explains %s %.0f%%",
                      own_share < 0.01 ? "under" : "about", fmax(1, 100 * own_share));
    buffer_put(text, ".");
}

static void put_load(struct explanation *explanation, double own_bytes_per_s)
{
    const struct thresholds *limits = explanation->limits;
    double bytes_per_s = figure(explanation, KEY_FS_AVE_BYTES_READ_PER_SEC) +
                         figure(explanation, KEY_FS_AVE_BYTES_WRITTEN_PER_SEC);
    if (isnan(bytes_per_s) || !(figure(explanation, KEY_FS_COVERAGE) >= limits->io_coverage))
        return;
    double target_mbs = bytes_per_s / 1e6 / figure(explanation, KEY_FS_TARGETS);
    double metadata_cpu_pct = figure(explanation, KEY_FS_AVE_MDS_CPU);
    bool data_busy = target_mbs >= limits->io_busy_target_mbs ||
                     figure(explanation, KEY_FS_AVE_OSS_CPU) >= limits->io_busy_cpu_pct;
    double own_share = own_bytes_per_s / bytes_per_s;
    if (data_busy)
        put_busy(explanation, bytes_per_s, own_share <= MOST_CREDIBLE_SHARE ? own_share : NAN);
    if (metadata_cpu_pct >= limits->io_busy_cpu_pct)
        buffer_format(start_sentence(explanation),
                      "had busy metadata servers, at %.0f%% CPU, from this job or others.", metadata_cpu_pct);
    else if (!data_busy && target_mbs < limits->io_busy_target_mbs)
        buffer_format(start_sentence(explanation), "was not busy: it moved %s.",
                      quantity_si(bytes_per_s, "B/s").text);
}

/* What ends a sentence that rests on a reading. NULL if the reading is too far from the stalls. */
static const char *ending_for(const struct explanation *explanation, enum key lead)
{
    double lead_s = figure(explanation, lead);
    return isnan(lead_s)                                           ? " (by an undated reading)."
           : fabs(lead_s) <= explanation->limits->io_reading_age_s ? "."
                                                                   : NULL;
}

static void put_fullness(struct explanation *explanation)
{
    const char *ending = ending_for(explanation, KEY_FSHEALTH_OST_FULLNESS_LEAD_SECS);
    double fullest_pct = figure(explanation, KEY_FSHEALTH_OST_MOST_FULL_PCT);
    double degraded = figure(explanation, KEY_FSHEALTH_OST_DEGRADED_COUNT);
    if (!ending)
        return;
    if (fullest_pct >= explanation->limits->io_full_pct)
        buffer_format(start_sentence(explanation), "was nearly full: %s at %.0f%%, %.0f%% overall%s",
                      facts_text(&explanation->facts, KEY_FSHEALTH_OST_MOST_FULL_NAME), fullest_pct,
                      figure(explanation, KEY_FSHEALTH_OST_AVG_FULL_PCT), ending);
    else if (fullest_pct < explanation->limits->io_full_pct)
        buffer_format(start_sentence(explanation), "was not nearly full: its fullest OST was at %.0f%%%s",
                      fullest_pct, ending);
    if (degraded > 0)
        buffer_format(start_sentence(explanation),
                      "was degraded: %.0f %s rebuilding, read-only or not answering%s", degraded,
                      degraded == 1 ? "OST was" : "OSTs were", ending);
}

static void put_failover(struct explanation *explanation)
{
    const char *ending = ending_for(explanation, KEY_FSHEALTH_OST_FAILURES_LEAD_SECS);
    double servers = figure(explanation, KEY_FSHEALTH_OST_OVERLOADED_OSS_COUNT);
    if (ending && servers > 0)
        buffer_format(start_sentence(explanation),
                      "was degraded: %.0f OSTs were on %.0f overloaded server%s, as after a failover%s",
                      figure(explanation, KEY_FSHEALTH_OST_OVERLOADED_OST_COUNT), servers,
                      text_plural((uint64_t)servers), ending);
    else if (ending && servers == 0)
        buffer_format(start_sentence(explanation), "showed no failover%s", ending);
}

static void explain(struct finding *finding, const struct step_summary *step, const struct thresholds *limits,
                    io_cause_source *source, void *context)
{
    int64_t from_ms = INT64_MAX;
    int64_t to_ms = 0;
    for (size_t i = 0; i < finding->places.count; i++) {
        from_ms = MIN_OF(from_ms, finding->places.items[i].from_ms);
        to_ms = MAX_OF(to_ms, finding->places.items[i].to_ms);
    }
    if (from_ms >= to_ms)
        return;
    struct explanation explanation = {.limits = limits};
    source(context, from_ms, to_ms, &explanation.facts);
    put_load(&explanation, bytes_of_step(step) * 1000 / (double)(to_ms - from_ms));
    put_fullness(&explanation);
    put_failover(&explanation);
    if (explanation.text.size > 0) {
        char *text = text_format("%s%s", finding->text, explanation.text.data);
        free(finding->text);
        finding->text = text;
    }
    free(explanation.text.data);
    facts_destroy(&explanation.facts);
}

void io_cause_explain(struct summary *summary, const struct thresholds *limits, io_cause_source *source,
                      void *context)
{
    for (size_t step = 0; step < summary->job->step_count; step++) {
        struct step_findings found = findings_of_step(&summary->findings, summary->job->steps[step].id);
        for (size_t i = 0; i < found.count; i++)
            if (strcmp(found.items[i]->code, "io-stall") == 0)
                explain(found.items[i], &summary->steps[step], limits, source, context);
    }
}
