/*
 * --serve: one thread takes turns at reading the timelines and at answering the page and Prometheus. Whatever
 * must read much of a large job is left to child processes.
 */
#include "replay/command/commands.h"
#include "replay/command/dashboard.h"
#include "replay/command/live/live_summary.h"
#include "replay/output/page.h"
#include "replay/output/report/prometheus.h"
#include "replay/output/report/report_frame.h"
#include "replay/output/report/server.h"
#include "replay/source/live.h"

#include <inttypes.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* Between looks at the timelines: three times as long as the last one took, within these limits. */
enum { REST_FACTOR = 3, LEAST_REST_MS = 200, MOST_REST_MS = 500 };

/* Less than a file has, because the page can ask for more, and may be at the end of a slow tunnel. */
enum { FRAME_VALUES = 1000000, LEAST_FRAME_VALUES = 100000 };

/* A frame of no more samples takes a fraction of a second. */
enum { MOST_AWAITED_SAMPLES = 100000 };

enum { SUMMARY_REST_FACTOR = 4 };

struct serving {
    struct session *session;
    struct live *live;
    struct dashboard dashboard;
    struct live_summary live_summary;
    uint64_t version; /* of the job */
};

static volatile sig_atomic_t stopping;

static void stop(int signal_number)
{
    (void)signal_number;
    stopping = 1;
}

/* The first signal ends the server in good order. A second ends it at once, should it be busy. */
static void stop_on_signals(void)
{
    static const int signals[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i],
                  &(struct sigaction){.sa_handler = stop, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)},
                  NULL);
    /* A browser that goes away in the middle of an answer is no reason to end. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

static bool renew_dashboard(struct serving *serving, struct error *error)
{
    dashboard_close(&serving->dashboard);
    bool done = dashboard_open(&serving->dashboard, serving->session, live_job(serving->live), error);
    serving->dashboard.report.served = true;
    serving->dashboard.report.settings.reporter = NULL;
    serving->live_summary.stale = true;
    serving->version++;
    return done;
}

/* The page's summary, a NUL, and Prometheus' totals. */
static void write_live_summary(struct buffer *texts, const struct summary *summary)
{
    report_describe_summary(texts, summary);
    buffer_append(texts, "", 1);
    prometheus_write_totals(texts, summary);
}

/* Only on request, so that a server that nobody watches computes nothing. NULL until the first is ready. */
static const char *summary_texts(struct serving *serving)
{
    live_summary_renew(&serving->live_summary, live_job(serving->live));
    return serving->live_summary.bytes.data;
}

/* False if the parameter is missing or is no number up to `most`. */
static bool read_number(const struct server_request *request, const char *name, uint64_t most,
                        uint64_t *number)
{
    const char *text = server_parameter(request, name);
    return text && text_to_natural(text, number) && *number <= most;
}

static void answer_page(struct serving *serving, const struct server_request *request,
                        struct server_answer *answer)
{
    (void)request;
    struct error error;
    if (report_compose(&answer->body, &serving->dashboard.report, &error))
        answer->type = "text/html; charset=utf-8";
    else
        buffer_format(&answer->body, "%s\n", error.text);
}

static void answer_state(struct serving *serving, const struct server_request *request,
                         struct server_answer *answer)
{
    const char *summary = summary_texts(serving);
    uint64_t version = serving->version + serving->live_summary.version;
    answer->type = "application/json";
    char *version_text = text_format("%" PRIu64, version);
    struct json json = {.text = &answer->body};
    json_open_object(&json, NULL);
    json_text(&json, "version", version_text);
    json_integer(&json, "now", moment_now_ms());
    uint64_t known;
    if (!read_number(request, "known", UINT64_MAX, &known) || known != version)
        report_describe(&json, "description", &serving->dashboard.report, summary, 1);
    json_close(&json);
    free(version_text);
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
    frame->only_node = server_parameter(request, "node") != NULL;
    if (!read_number(request, "to", INT64_MAX / 2, &to_ms) ||
        !read_number(request, "from", to_ms, &from_ms) || from_ms == to_ms ||
        !read_number(request, "percent", 100, &percent) ||
        (frame->only_node && !read_number(request, "node", job->group.node_count - 1, &node)))
        return false;
    frame->from_ms = (int64_t)from_ms;
    frame->to_ms = (int64_t)to_ms;
    frame->most_values = MAX_OF(FRAME_VALUES / 100 * percent, (size_t)LEAST_FRAME_VALUES);
    frame->node = node;
    return read_step(request, job, frame);
}

static void answer_frame(struct serving *serving, const struct server_request *request,
                         struct server_answer *answer)
{
    const struct report *report = &serving->dashboard.report;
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

static void answer_metrics(struct serving *serving, const struct server_request *request,
                           struct server_answer *answer)
{
    (void)request;
    const struct report *report = &serving->dashboard.report;
    const char *texts = summary_texts(serving);
    size_t count = serving->session->options->metrics.count > 0 ? report->first_count : report->measure_count;
    answer->type = PROMETHEUS_CONTENT_TYPE;
    prometheus_write(&answer->body, report->tracks, report->measures, count);
    if (texts)
        buffer_put(&answer->body, texts + strlen(texts) + 1);
}

static void route(void *context, const char *path, const struct server_request *request,
                  struct server_answer *answer)
{
    static const struct {
        const char *path;
        void (*answer)(struct serving *serving, const struct server_request *request,
                       struct server_answer *answer);
    } routes[] = {
        {"/", answer_page},
        {"/state", answer_state},
        {"/frame", answer_frame},
        {"/metrics", answer_metrics},
    };
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (strcmp(path, routes[i].path) == 0) {
            routes[i].answer(context, request, answer);
            return;
        }
    }
    answer->status = HTTP_NOT_FOUND;
    buffer_put(&answer->body, "There is no such page.\n");
}

/* The URL is the result, so it goes to standard output, and alone, for scripts. */
static void announce(const struct server *server, struct reporter *reporter)
{
    unsigned port = server_port(server);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const struct passwd *user = getpwuid(geteuid());
    reporter_say(reporter, REPORT_NOTE, "from another machine, first run: ssh -N -L %u:127.0.0.1:%u %s%s%s",
                 port, port, user ? user->pw_name : "", user ? "@" : "", host);
    reporter_say(reporter, REPORT_NOTE, "open this URL, and keep it to yourself; Ctrl-C stops the server");
    printf("http://127.0.0.1:%u/?token=%s\n", port, server_token(server));
    fflush(stdout);
}

static bool serve(struct serving *serving, struct server *server, struct error *error)
{
    while (!stopping) {
        int64_t start_ms = moment_now_ms();
        bool changed;
        if (!live_poll(serving->live, &changed, error) || (changed && !renew_dashboard(serving, error)))
            return false;
        live_summary_collect(&serving->live_summary, live_job(serving->live), 0);
        int64_t rest_from_ms = moment_now_ms();
        int64_t rest_ms =
            MIN_OF(MAX_OF(REST_FACTOR * (rest_from_ms - start_ms), LEAST_REST_MS), MOST_REST_MS);
        /* A clock that was set back ends the rest too. */
        for (int64_t rested_ms = 0; rested_ms >= 0 && rested_ms < rest_ms && !stopping;
             rested_ms = moment_now_ms() - rest_from_ms)
            server_run(server, (int)(rest_ms - rested_ms));
    }
    return true;
}

bool command_serve(struct session *session, struct error *error)
{
    struct serving serving = {.session = session,
                              .live_summary = {.session = session,
                                               .write = write_live_summary,
                                               .rest_factor = SUMMARY_REST_FACTOR}};
    struct server *server = server_open(session->options->port, route, &serving, error);
    serving.live = server ? live_open(&session->sources, &session->options->selection, error) : NULL;
    bool done = serving.live && renew_dashboard(&serving, error);
    if (done) {
        struct error no_page;
        if (!page_available(PAGE_UPLOT, &no_page))
            reporter_say(session->reporter, REPORT_WARNING, "only /metrics is served: %s", no_page.text);
        stop_on_signals();
        announce(server, session->reporter);
        done = serve(&serving, server, error);
    }
    server_close(server);
    live_summary_close(&serving.live_summary);
    dashboard_close(&serving.dashboard);
    live_close(serving.live);
    return done;
}
