#include "replay/fleet/output/fleet_text.h"

#include <math.h>

enum { MOST_RANKING_ROWS = 10 };

static struct phrase energy_phrase(double energy_j)
{
    return quantity_si(energy_j / 3600, "Wh");
}

static struct phrase efficiency_phrase(double efficiency, enum efficiency_kind efficiency_kind)
{
    return isnan(efficiency) ? (struct phrase){"-"}
                             : quantity_si(efficiency, efficiency_terms[efficiency_kind].text);
}

static struct phrase job_efficiency_phrase(const struct fleet *fleet, size_t job)
{
    enum efficiency_kind efficiency_kind = fleet_efficiency_kind(fleet, job);
    return efficiency_phrase(fleet->jobs[job].efficiencies[efficiency_kind], efficiency_kind);
}

static const char *or_unknown(const char *text)
{
    return *text ? text : "unknown";
}

static void describe_rank(const struct fleet *fleet, const struct job_comparison *comparison,
                          struct texts *sentences)
{
    const struct placement *own = &fleet->placements[comparison->job];
    const struct cluster *cluster = &fleet->clusters[own->cluster];
    *ARRAY_PUSH(sentences) = text_format(
        "Its %s is at percentile %.0f there, rank %u of %zu; the median is %s.",
        efficiency_phrase(own->efficiency, cluster->efficiency_kind).text, own->percentile, own->rank,
        cluster->sums.ranked, efficiency_phrase(cluster->median_efficiency, cluster->efficiency_kind).text);
    if (own->saving_j > 0)
        *ARRAY_PUSH(sentences) =
            text_format("At the median it would have saved %s of its %s.", energy_phrase(own->saving_j).text,
                        energy_phrase(fleet->jobs[comparison->job].energy_j).text);
    if (comparison->better_count == 0)
        texts_add(sentences, "No job of its cluster is more efficient.");
    else
        *ARRAY_PUSH(sentences) =
            text_format("The better ones (%zu, from the top quarter) reach %s%s", comparison->better_count,
                        efficiency_phrase(comparison->better_efficiency, cluster->efficiency_kind).text,
                        comparison->differences.count > 0 ? ", and differ in:"
                                                          : ", but differ in nothing that is recorded here.");
}

void fleet_describe_job(const struct fleet *fleet, const struct job_comparison *comparison,
                        struct texts *sentences)
{
    const struct fleet_job *job = &fleet->jobs[comparison->job];
    int32_t id = fleet->placements[comparison->job].cluster;
    if (id == HDBSCAN_NOISE)
        *ARRAY_PUSH(sentences) = text_format("Job %s is in no cluster (noise): too few jobs are like it.",
                                             fleet_job_name(job).text);
    else
        *ARRAY_PUSH(sentences) =
            text_format("Job %s is in cluster %d, of %zu jobs. %s.", fleet_job_name(job).text, id,
                        fleet->clusters[id].sums.jobs, fleet->clusters[id].description);
    const char *why = fleet_why_unranked(fleet, comparison->job);
    if (!why)
        describe_rank(fleet, comparison, sentences);
    else if (job->implausible)
        *ARRAY_PUSH(sentences) = text_format("It has no percentile, because it %s (%s).", why, job->flaw);
    else
        *ARRAY_PUSH(sentences) = text_format("It has no percentile, because it %s.", why);
    if (why && !isnan(job->efficiencies[fleet_efficiency_kind(fleet, comparison->job)]))
        *ARRAY_PUSH(sentences) = text_format("It used %s at %s.", energy_phrase(job->energy_j).text,
                                             job_efficiency_phrase(fleet, comparison->job).text);
}

static void write_neighbour(const struct fleet *fleet, const struct neighbour *neighbour, FILE *stream)
{
    const struct fleet_job *job = &fleet->jobs[neighbour->job];
    fprintf(stream, "  %-16s %8.3f  %-18s  %s, %s\n", fleet_job_name(job).text, neighbour->distance,
            job->implausible ? "implausible" : job_efficiency_phrase(fleet, neighbour->job).text,
            or_unknown(job->user), or_unknown(job->name));
}

static void write_comparison(const struct fleet *fleet, const struct job_comparison *comparison, FILE *stream)
{
    struct texts sentences = {0};
    fleet_describe_job(fleet, comparison, &sentences);
    for (size_t i = 0; i < sentences.count; i++)
        fprintf(stream, "%s\n", sentences.items[i]);
    texts_destroy(&sentences);
    for (size_t i = 0; i < comparison->differences.count; i++)
        fprintf(stream, "  %s\n", comparison->differences.items[i]);
    if (comparison->nearest_count > 0)
        fprintf(stream, "Its nearest jobs:\n  %-16s %8s  %-18s  %s\n", "Job", "Distance", "Efficiency",
                "User, name");
    for (size_t i = 0; i < comparison->nearest_count; i++)
        write_neighbour(fleet, &comparison->nearest[i], stream);
}

static void write_heading(const char *subject, FILE *stream)
{
    fprintf(stream, "\n%10s %10s %7s %7s  %s\n", "Saving", "Energy", "Jobs", "Ranked", subject);
}

static void write_sums(const struct fleet_sums *sums, FILE *stream)
{
    fprintf(stream, "%10s %10s %7zu %7zu  ", sums->ranked > 0 ? energy_phrase(sums->saving_j).text : "-",
            sums->energy_j > 0 ? energy_phrase(sums->energy_j).text : "-", sums->jobs, sums->ranked);
}

static void write_rest(size_t count, FILE *stream)
{
    if (count > MOST_RANKING_ROWS)
        fprintf(stream, "%39sand %zu more\n", "", count - MOST_RANKING_ROWS);
}

static void write_rankings(const struct fleet *fleet, FILE *stream)
{
    size_t noise = fleet->job_count;
    for (size_t i = 0; i < fleet->cluster_count; i++)
        noise -= fleet->clusters[i].sums.jobs;
    fprintf(stream, "%zu job%s: %zu cluster%s, and %zu in none.\n", fleet->job_count,
            text_plural(fleet->job_count), fleet->cluster_count, text_plural(fleet->cluster_count), noise);
    if (fleet->total.ranked > 0)
        fprintf(stream,
                "The %zu ranked jobs used %s. They would save %s if each one below its cluster's\n"
                "median efficiency did the same work at that median.\n",
                fleet->total.ranked, energy_phrase(fleet->total.ranked_energy_j).text,
                energy_phrase(fleet->total.saving_j).text);
    if (fleet->cluster_count == 0)
        return;
    write_heading("Median efficiency   Cluster", stream);
    for (size_t i = 0; i < MIN_OF(fleet->cluster_count, MOST_RANKING_ROWS); i++) {
        const struct cluster *cluster = fleet->cluster_ranking[i];
        write_sums(&cluster->sums, stream);
        fprintf(stream, "%-18s  %d: %s\n",
                efficiency_phrase(cluster->median_efficiency, cluster->efficiency_kind).text, cluster->id,
                cluster->description);
    }
    write_rest(fleet->cluster_count, stream);
    write_heading("User", stream);
    for (size_t i = 0; i < MIN_OF(fleet->users.count, MOST_RANKING_ROWS); i++) {
        write_sums(&fleet->users.items[i].sums, stream);
        fprintf(stream, "%s\n", or_unknown(fleet->users.items[i].name));
    }
    write_rest(fleet->users.count, stream);
}

void fleet_write_text(const struct fleet_report *report, FILE *stream)
{
    for (size_t i = 0; i < report->comparisons.count; i++) {
        fputs(i > 0 ? "\n" : "", stream);
        write_comparison(report->fleet, &report->comparisons.items[i], stream);
    }
    if (report->comparisons.count == 0)
        write_rankings(report->fleet, stream);
}
