#include "replay/fleet/output/fleet_text.h"

#include "replay/output/terminal/fact_lines.h"

#include <math.h>

enum { MOST_RANKING_ROWS = 10 };

struct phrase fleet_energy_phrase(double energy_j)
{
    return quantity_si(energy_j / 3600, "Wh");
}

static struct phrase time_phrase(double seconds)
{
    return quantity_duration(llround(fmin(seconds, 1e15) * 1000));
}

static struct phrase efficiency_phrase(double efficiency, enum efficiency_measure measure)
{
    return isnan(efficiency) ? (struct phrase){"-"} : quantity_si(efficiency, measure_terms[measure].text);
}

struct phrase fleet_efficiency_phrase(const struct fleet *fleet, size_t job)
{
    enum efficiency_measure measure = fleet_measure(fleet, job);
    if (measure != MEASURE_NONE)
        return efficiency_phrase(fleet->jobs[job].efficiencies[measure], measure);
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "(%s)", unranked_terms[fleet->placements[job].unranked].code);
    return phrase;
}

static bool is_by_io(const struct fleet *fleet)
{
    return fleet->fleet_jobs->settings.measures.by_io;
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
        efficiency_phrase(own->efficiency, cluster->ranking.measure).text, own->percentile, own->rank,
        cluster->sums.ranked, efficiency_phrase(cluster->ranking.median, cluster->ranking.measure).text);
    if (own->saving_j > 0)
        *ARRAY_PUSH(sentences) = text_format("At the median it would have saved %s of its %s.",
                                             fleet_energy_phrase(own->saving_j).text,
                                             fleet_energy_phrase(fleet->jobs[comparison->job].energy_j).text);
    if (own->saving_s > 0)
        *ARRAY_PUSH(sentences) = text_format("At the median it would have saved %s of its %s in I/O.",
                                             time_phrase(own->saving_s).text,
                                             time_phrase(fleet->jobs[comparison->job].io_time_s).text);
    if (!is_by_io(fleet) && cluster->ranking.quality != QUALITY_MEASURED)
        *ARRAY_PUSH(sentences) = text_format("The energies compared are not measured, but %s.",
                                             energy_quality_name(cluster->ranking.quality));
    if (comparison->better_count == 0)
        texts_add(sentences, "No job of its cluster is more efficient.");
    else
        *ARRAY_PUSH(sentences) =
            text_format("The better ones (%zu, from the top quarter) reach %s%s", comparison->better_count,
                        efficiency_phrase(comparison->better_efficiency, cluster->ranking.measure).text,
                        comparison->differences.count > 0 ? ", and differ in:"
                                                          : ", but differ in nothing that is recorded here.");
}

static void describe_lack_of_rank(const struct fleet *fleet, size_t index, struct texts *sentences)
{
    const struct fleet_job *job = &fleet->jobs[index];
    enum unranked why = fleet->placements[index].unranked;
    *ARRAY_PUSH(sentences) =
        why == UNRANKED_IMPLAUSIBLE
            ? text_format("It has no percentile, because it %s (%s).", unranked_terms[why].one, job->flaw)
            : text_format("It has no percentile, because it %s.", unranked_terms[why].one);
    struct buffer text = {0};
    if (job->energy_j > 0)
        buffer_format(&text, "It used %s", fleet_energy_phrase(job->energy_j).text);
    if (job->energy_j > 0 && job->quality != QUALITY_MEASURED)
        buffer_format(&text, " (%s)", energy_quality_name(job->quality));
    if (fleet_measure(fleet, index) != MEASURE_NONE)
        buffer_format(&text, "%s at %s", text.size > 0 ? "" : "It ran",
                      fleet_efficiency_phrase(fleet, index).text);
    if (text.size > 0)
        *ARRAY_PUSH(sentences) = text_format("%s.", text.data);
    free(text.data);
}

void fleet_describe_job(const struct fleet *fleet, const struct job_comparison *comparison,
                        struct texts *sentences)
{
    const struct fleet_job *job = &fleet->jobs[comparison->job];
    int32_t id = fleet->placements[comparison->job].cluster;
    if (id == HDBSCAN_NOISE && fleet->cluster_count == 0)
        *ARRAY_PUSH(sentences) =
            text_format("Job %s is in no cluster: the fleet does not part into groups of %zu or more.",
                        fleet_job_name(job).text, fleet->settings.hdbscan.min_cluster_size);
    else if (id == HDBSCAN_NOISE)
        *ARRAY_PUSH(sentences) = text_format("Job %s is in no cluster (noise): too few jobs are like it.",
                                             fleet_job_name(job).text);
    else
        *ARRAY_PUSH(sentences) =
            text_format("Job %s is in cluster %d, of %zu jobs. %s.", fleet_job_name(job).text, id,
                        fleet->clusters[id].sums.jobs, fleet->clusters[id].description);
    if (fleet->placements[comparison->job].rank > 0)
        describe_rank(fleet, comparison, sentences);
    else
        describe_lack_of_rank(fleet, comparison->job, sentences);
}

static void write_neighbour(const struct fleet *fleet, const struct neighbour *neighbour, FILE *stream)
{
    const struct fleet_job *job = &fleet->jobs[neighbour->job];
    fprintf(stream, "  %-16s %8.3f  %-18s  %s, %s\n", fleet_job_name(job).text, neighbour->distance,
            fleet_efficiency_phrase(fleet, neighbour->job).text, or_unknown(job->user),
            or_unknown(job->name));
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

static void write_heading(const struct fleet *fleet, const char *subject, FILE *stream)
{
    fprintf(stream, "\n%11s %11s %7s %7s  %s\n", "Saving", is_by_io(fleet) ? "I/O time" : "Energy", "Jobs",
            "Ranked", subject);
}

static void write_sums(const struct fleet *fleet, const struct fleet_sums *sums, FILE *stream)
{
    bool by_io = is_by_io(fleet);
    struct phrase saving = by_io ? time_phrase(sums->saving_s) : fleet_energy_phrase(sums->saving_j);
    struct phrase used = by_io ? time_phrase(sums->ranked_io_s) : fleet_energy_phrase(sums->energy_j);
    fprintf(stream, "%11s %11s %7zu %7zu  ", sums->ranked > 0 ? saving.text : "-",
            (by_io ? sums->ranked_io_s : sums->energy_j) > 0 ? used.text : "-", sums->jobs, sums->ranked);
}

static void write_rest(size_t count, FILE *stream)
{
    if (count > MOST_RANKING_ROWS)
        fprintf(stream, "%41sand %zu more\n", "", count - MOST_RANKING_ROWS);
}

static void write_energy(const struct fleet *fleet, FILE *stream)
{
    const struct fleet_jobs *fleet_jobs = fleet->fleet_jobs;
    double all_j = fleet_all_energy_j(fleet);
    if (all_j == 0)
        return;
    fprintf(stream, "Energy in all: %s (%s)", fleet_energy_phrase(all_j).text, quantity_si(all_j, "J").text);
    size_t kinds = 0;
    for (int quality = 0; quality < QUALITY_COUNT; quality++)
        kinds += fleet_jobs->qualities[quality].jobs > 0;
    const char *joint = kinds > 1 ? ", of which " : ", ";
    for (int quality = 0; quality < QUALITY_COUNT; quality++) {
        const struct tally *tally = &fleet_jobs->qualities[quality];
        if (tally->jobs == 0)
            continue;
        fprintf(stream, "%s%s %s", joint, kinds > 1 ? fleet_energy_phrase(tally->energy_j).text : "all",
                energy_quality_name((enum energy_quality)quality));
        joint = ", ";
    }
    fputs(".\n", stream);
    if (fleet_jobs->left_out.jobs == 0)
        return;
    fprintf(stream, "%11s in the %zu job%s below\n", fleet_energy_phrase(fleet->total.energy_j).text,
            fleet->job_count, text_plural(fleet->job_count));
    for (enum omission why = OMITTED_NOT + 1; why < OMISSION_COUNT; why++) {
        const struct tally *tally = &fleet_jobs->omitted[why];
        if (tally->jobs > 0 && is_selected(why))
            fprintf(stream, "%11s in %zu left out, %s\n",
                    tally->energy_j > 0 ? fleet_energy_phrase(tally->energy_j).text : "-", tally->jobs,
                    omission_terms[why].text);
    }
}

static void write_overview(const struct fleet_report *report, FILE *stream)
{
    const struct fleet *fleet = report->fleet;
    const struct fleet_sums *total = &fleet->total;
    size_t noise = fleet->job_count;
    for (size_t i = 0; i < fleet->cluster_count; i++)
        noise -= fleet->clusters[i].sums.jobs;
    fprintf(stream, "%zu job%s: %zu cluster%s, and %zu in none.\n", fleet->job_count,
            text_plural(fleet->job_count), fleet->cluster_count, text_plural(fleet->cluster_count), noise);
    write_energy(fleet, stream);
    struct text_lines lines = text_lines_for(stream);
    fact_lines_put_carbon(&lines, &report->carbon);
    if (total->ranked > 0 && is_by_io(fleet))
        fprintf(stream,
                "The %zu ranked jobs spent %s in I/O. They would save %s if each one below its\n"
                "cluster's median rate moved the same bytes at that median.\n",
                total->ranked, time_phrase(total->ranked_io_s).text, time_phrase(total->saving_s).text);
    else if (total->ranked > 0)
        fprintf(stream,
                "The %zu ranked jobs used %s. They would save %s if each one below its cluster's\n"
                "median efficiency did the same work at that median.\n",
                total->ranked, fleet_energy_phrase(total->ranked_energy_j).text,
                fleet_energy_phrase(total->saving_j).text);
    if (fleet->unmeasured_saving_j > 0)
        fprintf(stream,
                "Of that saving, %s rests on energies that are not measured; their clusters say so.\n",
                fleet_energy_phrase(fleet->unmeasured_saving_j).text);
    if (total->ranked < total->jobs)
        fputs("Not ranked:\n", stream);
    for (enum unranked why = UNRANKED_NOT + 1; why < UNRANKED_COUNT; why++)
        if (fleet->unranked[why] > 0)
            fprintf(stream, "%11zu %s\n", fleet->unranked[why], unranked_terms[why].many);
}

static void write_cluster(const struct fleet *fleet, const struct cluster *cluster, FILE *stream)
{
    const struct ranking *ranking = &cluster->ranking;
    write_sums(fleet, &cluster->sums, stream);
    fprintf(stream, "%-18s  %d: %s", efficiency_phrase(ranking->median, ranking->measure).text, cluster->id,
            cluster->description);
    if (ranking->measure == MEASURE_NONE)
        fprintf(stream, " [%s]", unranked_terms[ranking->unranked].code);
    else if (ranking->measure != MEASURE_IO && ranking->quality != QUALITY_MEASURED)
        fprintf(stream, " [%s energy]", energy_quality_name(ranking->quality));
    fputc('\n', stream);
}

static void write_access_rows(const struct fleet *fleet, const char *name, const uint32_t *jobs, size_t count,
                              FILE *stream)
{
    double shares[ACCESS_BINS];
    fleet_access_shares(fleet, jobs, count, shares);
    for (size_t first = 0; first < ACCESS_BINS; first += ACCESS_RANGES) {
        if (isnan(shares[first]))
            continue;
        fprintf(stream, "%7s %-6s", name, first == 0 ? "reads" : "writes");
        for (size_t i = first; i < first + ACCESS_RANGES; i++)
            fprintf(stream, " %7s", shares[i] > 0 ? feature_share_phrase(shares[i]).text : "-");
        fputc('\n', stream);
    }
}

static void write_access_sizes(const struct fleet *fleet, FILE *stream)
{
    double shares[ACCESS_BINS];
    if (!is_by_io(fleet) || !fleet_access_shares(fleet, fleet->members, fleet->job_count, shares))
        return;
    fprintf(stream, "\nAccess sizes, as the mean share of a job's accesses\n%7s %-6s", "Cluster", "up to");
    for (size_t i = 0; i < ACCESS_RANGES; i++)
        fprintf(stream, " %7s", access_bins[i].label);
    fputc('\n', stream);
    write_access_rows(fleet, "all", fleet->members, fleet->job_count, stream);
    for (size_t i = 0; i < MIN_OF(fleet->cluster_count, MOST_RANKING_ROWS); i++) {
        const struct cluster *cluster = fleet->cluster_ranking[i];
        char name[16];
        snprintf(name, sizeof name, "%d", cluster->id);
        write_access_rows(fleet, name, cluster->members, cluster->sums.jobs, stream);
    }
}

static void write_rankings(const struct fleet *fleet, FILE *stream)
{
    write_heading(fleet, is_by_io(fleet) ? "Median I/O rate     Cluster" : "Median efficiency   Cluster",
                  stream);
    for (size_t i = 0; i < MIN_OF(fleet->cluster_count, MOST_RANKING_ROWS); i++)
        write_cluster(fleet, fleet->cluster_ranking[i], stream);
    write_rest(fleet->cluster_count, stream);
    write_heading(fleet, "User", stream);
    for (size_t i = 0; i < MIN_OF(fleet->users.count, MOST_RANKING_ROWS); i++) {
        write_sums(fleet, &fleet->users.items[i].sums, stream);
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
    if (report->comparisons.count > 0)
        return;
    write_overview(report, stream);
    if (report->fleet->cluster_count > 0)
        write_rankings(report->fleet, stream);
    write_access_sizes(report->fleet, stream);
}
