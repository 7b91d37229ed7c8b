#include "replay/command/live/served_job.h"

#include "replay/output/live/prometheus.h"
#include "replay/output/live/status_json.h"
#include "replay/output/report/report_frame.h"

#include <inttypes.h>
#include <string.h>

/* Less than a file has, because the page can ask for more, and may be at the end of a slow tunnel. */
enum { FRAME_VALUES = 1000000, LEAST_FRAME_VALUES = 100000 };

/* A frame of no more samples takes a fraction of a second. */
enum { MOST_AWAITED_SAMPLES = 100000 };

enum { SUMMARY_REST_FACTOR = 4 };

/* A long summary leaves the CPUs to a page's first charts for this long. */
enum { FIRST_CHARTS_MS = 1000 };

/* The texts that a summary is kept as, each followed by a NUL. */
enum summary_text { FOR_PAGE, FOR_PROMETHEUS, FOR_LIST, SUMMARY_TEXTS };

static void write_summary(struct buffer *texts, const struct summary *summary)
{
    static void (*const writers[SUMMARY_TEXTS])(struct buffer * text, const struct summary *summary) = {
        [FOR_PAGE] = report_describe_summary,
        [FOR_PROMETHEUS] = prometheus_write_totals,
        [FOR_LIST] = status_json_write_totals};
    for (size_t i = 0; i < SUMMARY_TEXTS; i++) {
        writers[i](texts, summary);
        buffer_append(texts, "", 1);
    }
}

/* NULL until the first summary is ready. */
static const char *summary_text(const struct served_job *served, enum summary_text which)
{
    const char *text = served->followed.summary.bytes.data;
    for (size_t i = 0; text && i < which; i++)
        text += strlen(text) + 1;
    return text;
}

struct served_job *served_job_create(const struct session *session, struct live *live)
{
    static uint64_t last_serial;
    struct served_job *served = memory_zeroed(1, sizeof *served);
    followed_job_open(&served->followed, session, live, write_summary, SUMMARY_REST_FACTOR);
    served->serial = last_serial = MAX_OF(last_serial + 1, (uint64_t)moment_now_ms() * 1000);
    return served;
}

void served_job_destroy(struct served_job *served)
{
    if (!served)
        return;
    dashboard_close(&served->dashboard);
    followed_job_close(&served->followed);
    free(served->metrics.data);
    free(served);
}

bool served_job_poll(struct served_job *served, struct error *error)
{
    bool changed;
    bool done = followed_job_poll(&served->followed, &changed, error);
    served->dashboard_is_current &= !changed;
    live_summary_collect(&served->followed.summary, served->followed.job, 0);
    return done;
}

void served_job_set_neighbours(struct served_job *served, const struct tenancies *neighbours)
{
    live_set_neighbours(served->followed.live, neighbours);
    served->neighbour_changes++;
}

static const struct report *current_report(struct served_job *served)
{
    struct dashboard *dashboard = &served->dashboard;
    if (served->dashboard_is_current)
        return &dashboard->report;
    dashboard_close(dashboard);
    struct error ruled_out; /* by followed_job's checks of the metrics */
    served->dashboard_is_current =
        dashboard_open(dashboard, served->followed.drawing, served->followed.job, &ruled_out);
    dashboard->report.served = true;
    dashboard->report.settings.reporter = NULL;
    return &dashboard->report;
}

static uint64_t version_of(const struct served_job *served)
{
    return served->followed.version + served->followed.summary.version;
}

static void put_status(struct served_job *served, struct json *json)
{
    struct followed_job *followed = &served->followed;
    followed_job_renew_power(followed);
    status_json_write(json, followed->job, &followed->status, &followed->power);
    json_text(json, "problem", followed_job_problem(followed));
}

void served_job_write_state(struct served_job *served, const struct server_request *request,
                            struct json *json)
{
    struct followed_job *followed = &served->followed;
    int64_t now_ms = moment_now_ms();
    served->first_asked_ms = served->first_asked_ms ? served->first_asked_ms : now_ms;
    if (!followed->job || !live_summary_takes_long(followed->job) ||
        llabs(now_ms - served->first_asked_ms) > FIRST_CHARTS_MS)
        live_summary_renew(&followed->summary, followed->job);
    char *reading =
        text_format("%" PRIu64 ".%" PRIu64, served->serial, followed->restarts + served->neighbour_changes);
    char *version = text_format("%" PRIu64, served->serial + version_of(served));
    const char *known = server_parameter(request, "known");
    json_text(json, "version", version);
    json_text(json, "reading", reading);
    if (followed->job) {
        json_open_object(json, "status");
        put_status(served, json);
        json_close(json);
    } else {
        char *awaited = live_describe_awaited(followed->live);
        json_text(json, "awaited", awaited);
        free(awaited);
    }
    if (!known || strcmp(known, version) != 0) {
        live_read_regions(followed->live, followed->status.state == JOB_RUNNING);
        report_describe(json, "description", current_report(served), summary_text(served, FOR_PAGE), 1);
    }
    free(version);
    free(reading);
}

static bool read_step(const struct server_request *request, const struct job *job,
                      struct frame_request *frame)
{
    const char *name = server_parameter(request, "step");
    for (size_t i = 0; name && i < job->step_count; i++)
        if (strcmp(name, step_name(job->steps[i].id).text) == 0)
            frame->step = &job->steps[i];
    return !name || frame->step;
}

static bool read_frame_request(const struct server_request *request, const struct job *job,
                               struct frame_request *frame)
{
    uint64_t from_ms;
    uint64_t to_ms;
    uint64_t percent;
    uint64_t node = 0;
    uint64_t held_ms = 0;
    frame->only_metrics = server_parameter(request, "only_metrics") != NULL;
    frame->only_node = server_parameter(request, "node") != NULL;
    if (!server_read_number(request, "to", INT64_MAX / 2, &to_ms) ||
        !server_read_number(request, "from", to_ms, &from_ms) || from_ms == to_ms ||
        !server_read_number(request, "percent", 100, &percent) ||
        (server_parameter(request, "held") && !server_read_number(request, "held", INT64_MAX, &held_ms)) ||
        (frame->only_node && !server_read_number(request, "node", job->group.node_count - 1, &node)))
        return false;
    frame->from_ms = (int64_t)from_ms;
    frame->to_ms = (int64_t)to_ms;
    frame->most_values = MAX_OF(FRAME_VALUES / 100 * percent, (size_t)LEAST_FRAME_VALUES);
    frame->node = node;
    frame->held_ms = (int64_t)held_ms;
    return read_step(request, job, frame);
}

void served_job_answer_frame(struct served_job *served, const struct server_request *request,
                             struct server_answer *answer)
{
    const struct report *report = current_report(served);
    struct frame_request frame = {.tracks = report->tracks};
    if (!report->tracks || !read_frame_request(request, report->tracks->job, &frame)) {
        answer->status = HTTP_BAD_REQUEST;
        buffer_put(&answer->body, "The job has no such frame.\n");
        return;
    }
    struct measure *measures = memory_zeroed(report->measure_count, sizeof *measures);
    for (size_t i = 0; i < report->measure_count; i++) {
        char *key = text_format("metric.%s", report->measures[i].name);
        if (server_parameter(request, key))
            measures[frame.measure_count++] = report->measures[i];
        free(key);
    }
    frame.measures = measures;
    answer->type = "application/json";
    if (frame_estimate_samples(&frame) <= MOST_AWAITED_SAMPLES || !server_defer(request, answer))
        frame_read_and_write(&answer->body, &frame, report->settings);
    free(measures);
}

void served_job_write_row(struct served_job *served, struct buffer *row)
{
    struct json json = {.text = row};
    json_open_object(&json, NULL);
    put_status(served, &json);
    if (summary_text(served, FOR_LIST))
        json_raw(&json, NULL, summary_text(served, FOR_LIST));
    json_close(&json);
}

const char *served_job_metrics(struct served_job *served, bool with_samples)
{
    struct followed_job *followed = &served->followed;
    struct buffer *text = &served->metrics;
    if (served->metrics_version == version_of(served))
        return text->data;
    served->metrics_version = version_of(served);
    text->size = 0;
    followed_job_renew_power(followed);
    prometheus_write_status(text, followed->job, &followed->status, &followed->power);
    const struct report *report = with_samples ? current_report(served) : NULL;
    if (report && report->tracks)
        prometheus_write_samples(
            text, report->tracks, &followed->status, &followed->session->thresholds, report->measures,
            followed->drawing->options->metrics.count > 0 ? report->first_count : report->measure_count);
    if (summary_text(served, FOR_PROMETHEUS))
        buffer_put(text, summary_text(served, FOR_PROMETHEUS));
    return text->data;
}
