/* --serve: one thread takes turns at reading the timelines and at answering the pages and Prometheus. */
#include "replay/command/commands.h"
#include "replay/command/live/site.h"
#include "replay/output/live/prometheus.h"
#include "replay/output/live/token.h"
#include "replay/output/page.h"

#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* Between looks at the timelines: three times as long as the last one took, within these limits. */
enum { REST_FACTOR = 3, LEAST_REST_MS = 200, MOST_REST_MS = 500 };

struct serving {
    struct session *session;
    struct site *site;         /* NULL if the command line names one job */
    struct served_job *single; /* NULL once the site has several jobs */
    int64_t next_poll_ms;
    uint64_t first_job; /* which `single` had: its page goes on without naming it */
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

/* NULL after a refusal. */
static struct served_job *find_job(struct serving *serving, const struct server_request *request,
                                   struct server_answer *answer)
{
    uint64_t id = serving->first_job;
    bool is_named = server_parameter(request, "job") != NULL;
    struct error error = {.text = "A job is named by its number."};
    struct served_job *served = serving->single;
    if (is_named && !server_read_number(request, "job", UINT64_MAX, &id))
        served = NULL;
    else if (!served)
        served = site_view_job(serving->site, id, &error);
    if (served && served == serving->single && is_named && served->followed.job &&
        served->followed.job->id != id) {
        error_format(&error, "The server now follows another job.");
        served = NULL;
    }
    if (!served) {
        answer->status = HTTP_NOT_FOUND;
        buffer_format(&answer->body, "%s\n", error.text);
    }
    return served;
}

static void answer_page(struct serving *serving, const struct server_request *request,
                        struct server_answer *answer)
{
    const char *title = serving->session->options->title;
    struct page list = {.name = "site", .title = title ? title : "Jobs", .json = "null", .served = true};
    struct report dashboard = {.title = title, .served = true};
    struct error error;
    if (serving->single || server_parameter(request, "job")
            ? report_compose(&answer->body, &dashboard, &error)
            : page_compose(&list, &answer->body, &error))
        answer->type = "text/html; charset=utf-8";
    else
        buffer_format(&answer->body, "%s\n", error.text);
}

static struct json begin_json(struct server_answer *answer)
{
    struct json json = {.text = &answer->body};
    answer->type = "application/json";
    json_open_object(&json, NULL);
    json_integer(&json, "now", moment_now_ms());
    return json;
}

static void answer_state(struct serving *serving, const struct server_request *request,
                         struct server_answer *answer)
{
    bool wants_none = !serving->single && !serving->first_job && !server_parameter(request, "job");
    struct served_job *served = wants_none ? NULL : find_job(serving, request, answer);
    if (!served && !wants_none)
        return;
    struct json json = begin_json(answer);
    json_flag(&json, "has_list", !serving->single);
    if (served)
        served_job_write_state(served, request, &json);
    json_close(&json);
}

static void answer_frame(struct serving *serving, const struct server_request *request,
                         struct server_answer *answer)
{
    struct served_job *served = find_job(serving, request, answer);
    if (served)
        served_job_answer_frame(served, request, answer);
}

static void answer_jobs(struct serving *serving, const struct server_request *request,
                        struct server_answer *answer)
{
    (void)request;
    if (serving->single) {
        answer->status = HTTP_NOT_FOUND;
        buffer_put(&answer->body, "The server follows a single job. Reload the page to see it.\n");
        return;
    }
    struct json json = begin_json(answer);
    site_write_list(serving->site, &json);
    json_close(&json);
}

static void answer_metrics(struct serving *serving, const struct server_request *request,
                           struct server_answer *answer)
{
    (void)request;
    answer->type = PROMETHEUS_CONTENT_TYPE;
    if (!serving->single) {
        site_write_metrics(serving->site, &answer->body);
        return;
    }
    struct followed_job *followed = &serving->single->followed;
    live_summary_renew(&followed->summary, followed->job);
    prometheus_write_node_count(&answer->body, followed->job ? followed->job->group.node_count : 0);
    if (followed->job)
        buffer_put(&answer->body, served_job_metrics(serving->single, true));
}

static void route(void *context, const char *path, const struct server_request *request,
                  struct server_answer *answer)
{
    static const struct {
        const char *path;
        void (*answer)(struct serving *serving, const struct server_request *request,
                       struct server_answer *answer);
    } routes[] = {
        {"/", answer_page},     {"/state", answer_state},     {"/frame", answer_frame},
        {"/jobs", answer_jobs}, {"/metrics", answer_metrics},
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
static void announce(const struct server *server, const char *token, struct reporter *reporter)
{
    unsigned port = server_port(server);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const struct passwd *user = getpwuid(geteuid());
    reporter_say(reporter, REPORT_NOTE, "from another machine, first run: ssh -N -L %u:127.0.0.1:%u %s%s%s",
                 port, port, user ? user->pw_name : "", user ? "@" : "", host);
    reporter_say(reporter, REPORT_NOTE, "open this URL, and keep it to yourself; Ctrl-C stops the server");
    printf("http://127.0.0.1:%u/?token=%s\n", port, token);
    fflush(stdout);
}

static void leave_single_job(struct serving *serving)
{
    const struct job *job = serving->single->followed.job;
    serving->first_job = job ? job->id : 0;
    served_job_destroy(serving->single);
    serving->single = NULL;
}

static bool poll_single_job(struct serving *serving, struct error *error)
{
    int64_t start_ms = moment_now_ms();
    bool done = served_job_poll(serving->single, error);
    int64_t end_ms = moment_now_ms();
    serving->next_poll_ms =
        end_ms + MIN_OF(MAX_OF(REST_FACTOR * (end_ms - start_ms), LEAST_REST_MS), MOST_REST_MS);
    if (!serving->site || !site_has_several_jobs(serving->site, !done))
        return done;
    leave_single_job(serving);
    return true;
}

static bool serve(struct serving *serving, struct server *server, struct error *error)
{
    while (!stopping) {
        int64_t rest_ms = serving->next_poll_ms - moment_now_ms();
        if (!serving->single)
            server_run(server, site_work(serving->site) ? 0 : LEAST_REST_MS);
        /* A clock that was set back ends the rest too. */
        else if (rest_ms > 0 && rest_ms <= MOST_REST_MS)
            server_run(server, (int)rest_ms);
        else if (!poll_single_job(serving, error))
            return false;
    }
    return true;
}

static bool open_jobs(struct serving *serving, struct error *error)
{
    struct session *session = serving->session;
    if (!followed_job_check_metrics(session, error))
        return false;
    serving->site = site_create(session);
    if (serving->site && site_has_several_jobs(serving->site, true))
        return true;
    struct live *live = live_open(&session->sources, &session->options->selection, error);
    serving->single = live ? served_job_create(session, live) : NULL;
    return live && poll_single_job(serving, error);
}

bool command_serve(struct session *session, struct error *error)
{
    const struct options *options = session->options;
    struct serving serving = {.session = session};
    char *token = options->token_file ? token_keep(options->token_file, error) : token_make(error);
    struct server *server = token ? server_open(options->port, token, route, &serving, error) : NULL;
    bool done = server && open_jobs(&serving, error);
    if (done) {
        struct error no_page;
        if (!page_available(PAGE_UPLOT, &no_page))
            reporter_say(session->reporter, REPORT_WARNING, "only /metrics is served: %s", no_page.text);
        stop_on_signals();
        announce(server, token, session->reporter);
        done = serve(&serving, server, error);
    }
    server_close(server);
    served_job_destroy(serving.single);
    site_destroy(serving.site);
    free(token);
    return done;
}
