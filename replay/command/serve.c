/* --serve: one thread takes turns at reading the timelines and at answering the page and Prometheus. */
#include "replay/command/commands.h"
#include "replay/command/dashboard.h"
#include "replay/command/live.h"
#include "replay/command/snapshot.h"
#include "replay/output/page.h"
#include "replay/output/prometheus.h"
#include "replay/output/report_frame.h"
#include "replay/output/server.h"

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

/* A small job's summary is worth waiting for. After any, four times as long passes before the next. */
enum { SUMMARY_WAIT_MS = 100, SUMMARY_REST_FACTOR = 4 };

struct summaries {
    struct buffer texts;      /* the latest, as summarise writes them */
    struct snapshot snapshot; /* the next */
    size_t node_count;
    bool stale;
    int64_t start_ms, next_ms;
};

struct serving {
    struct session *session;
    struct live *live;
    struct dashboard dashboard;
    struct summaries summaries;
    uint64_t version; /* grows whenever the description changes */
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
    serving->summaries.stale = true;
    serving->version++;
    return done;
}

/* The page's summary, a NUL, and Prometheus' totals. */
static void summarise(void *context, struct buffer *texts)
{
    const struct serving *serving = context;
    struct session silent = *serving->session;
    silent.reporter = NULL;
    struct summary summary;
    session_summarise(&silent, live_job(serving->live), &summary);
    /* Every running job is unfinished. The page tells of nodes that have gone quiet instead. */
    struct summary shown = summary;
    shown.findings = (struct findings){0};
    for (size_t i = 0; i < summary.findings.count; i++)
        if (strcmp(summary.findings.items[i].code, "unfinished") != 0)
            *ARRAY_PUSH(&shown.findings) = summary.findings.items[i];
    report_describe_summary(texts, &shown);
    buffer_append(texts, "", 1);
    prometheus_write_totals(texts, &shown);
    free(shown.findings.items);
    summary_destroy(&summary);
}

static void collect_summary(struct serving *serving, int wait_ms)
{
    struct summaries *summaries = &serving->summaries;
    if (!snapshot_finish(&summaries->snapshot, wait_ms, &summaries->texts))
        return;
    int64_t now_ms = moment_now_ms();
    summaries->next_ms = now_ms + SUMMARY_REST_FACTOR * (now_ms - summaries->start_ms);
    serving->version++;
}

/*
 * Only on request, so that a server that nobody watches computes nothing, and in a child, so that the seconds
 * which a large job takes hold up no new record. False if the server was stopped meanwhile.
 */
static bool renew_summary(struct serving *serving)
{
    struct summaries *summaries = &serving->summaries;
    const struct job *job = live_job(serving->live);
    /* A summary names nodes by their number, so one of fewer nodes is of no use. */
    bool needed = job && job->group.node_count != summaries->node_count;
    if (needed)
        snapshot_cancel(&summaries->snapshot);
    if (needed ||
        (job && summaries->stale && !summaries->snapshot.started && moment_now_ms() >= summaries->next_ms)) {
        summaries->stale = false;
        summaries->node_count = job->group.node_count;
        summaries->start_ms = moment_now_ms();
        snapshot_start(&summaries->snapshot, summarise, serving);
        collect_summary(serving, SUMMARY_WAIT_MS);
    }
    while (needed && summaries->snapshot.started && !stopping)
        collect_summary(serving, -1);
    return !stopping;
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
    answer->type = "application/json";
    buffer_format(&answer->body, "{\"version\":\"%" PRIu64 "\",\"now\":%" PRId64, serving->version,
                  moment_now_ms());
    uint64_t known;
    if (!read_number(request, "known", UINT64_MAX, &known) || known != serving->version) {
        buffer_put(&answer->body, ",\"description\":");
        report_describe(&answer->body, &serving->dashboard.report, serving->summaries.texts.data, NULL);
    }
    buffer_put(&answer->body, "}");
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
    frame->only_chosen = server_parameter(request, "node") != NULL;
    if (!read_number(request, "to", INT64_MAX / 2, &to_ms) ||
        !read_number(request, "from", to_ms, &from_ms) || from_ms == to_ms ||
        !read_number(request, "percent", 100, &percent) ||
        (frame->only_chosen && !read_number(request, "node", job->group.node_count - 1, &node)))
        return false;
    frame->from_ms = (int64_t)from_ms;
    frame->to_ms = (int64_t)to_ms;
    frame->most_values = MAX_OF(FRAME_VALUES / 100 * percent, (size_t)LEAST_FRAME_VALUES);
    frame->chosen_nodes[0] = node;
    frame->chosen_count = frame->only_chosen;
    return read_step(request, job, frame);
}

static void answer_frame(struct serving *serving, const struct server_request *request,
                         struct server_answer *answer)
{
    const struct report *report = &serving->dashboard.report;
    struct frame_request frame = {.tracks = report->tracks, .threads = report->threads};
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
    frame_write(&answer->body, &frame);
    free(measures);
}

static void answer_metrics(struct serving *serving, const struct server_request *request,
                           struct server_answer *answer)
{
    (void)request;
    const struct report *report = &serving->dashboard.report;
    const char *texts = serving->summaries.texts.data;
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
        bool needs_summary;
    } routes[] = {
        {"/", answer_page, false},
        {"/state", answer_state, true},
        {"/frame", answer_frame, false},
        {"/metrics", answer_metrics, true},
    };
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (strcmp(path, routes[i].path) == 0) {
            if (!routes[i].needs_summary || renew_summary(context))
                routes[i].answer(context, request, answer);
            else
                answer->status = HTTP_UNAVAILABLE;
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
        collect_summary(serving, 0);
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
    struct serving serving = {.session = session};
    struct server *server = server_open(session->options->port, route, &serving, error);
    serving.live = server ? live_open(session, error) : NULL;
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
    snapshot_cancel(&serving.summaries.snapshot);
    free(serving.summaries.texts.data);
    dashboard_close(&serving.dashboard);
    live_close(serving.live);
    return done;
}
