#include "replay/output/terminal/watch.h"
#include "replay/analysis/bins/grid_fill.h"

#include "replay/command/commands.h"
#include "replay/command/live/followed_job.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>

/* After a look at the job, at least this long and this many times as long as it took pass before the next. */
enum { LEAST_REST_MS = 500, REST_SHARE = 9 };

/* Without a terminal: how often a running job gets a line, and how long a silent one is waited for. */
enum { LOG_PERIOD_MS = 10000, MOST_SILENCE_MS = 3600000 };

enum { MOST_KEPT_MESSAGES = 100 };

struct kept_message {
    enum report_level level;
    char *text;
};

/* Holds back messages while they would spoil the screen. */
struct keeper {
    struct reporter reporter;
    struct reporter *console;
    bool holding;
    pthread_mutex_t lock;
    ARRAY(struct kept_message) messages;
};

static void keep_message(struct reporter *reporter, enum report_level level, const char *text)
{
    struct keeper *keeper = (struct keeper *)reporter;
    if (!keeper->holding) {
        reporter_say(keeper->console, level, "%s", text);
        return;
    }
    pthread_mutex_lock(&keeper->lock);
    if (keeper->messages.count == MOST_KEPT_MESSAGES)
        free(keeper->messages.items[--keeper->messages.count].text);
    *ARRAY_PUSH(&keeper->messages) = (struct kept_message){level, text_copy(text)};
    pthread_mutex_unlock(&keeper->lock);
}

static void release_messages(struct keeper *keeper)
{
    keeper->holding = false;
    for (size_t i = 0; i < keeper->messages.count; i++) {
        keep_message(&keeper->reporter, keeper->messages.items[i].level, keeper->messages.items[i].text);
        free(keeper->messages.items[i].text);
    }
    free(keeper->messages.items);
}

struct watcher {
    struct session *session;
    struct keeper keeper;
    struct followed_job followed;
    struct watch_state state;
    struct measures measures;
    size_t chosen;
    enum aggregate aggregate;
    struct grid_tracks tracks;
    struct grid grid;
    int64_t next_look_ms;
};

static void drop_grid(struct watcher *watcher)
{
    grid_close(&watcher->grid);
    grid_tracks_close(&watcher->tracks);
    watcher->state.grid = NULL;
}

/* The metrics that matter can change as a job goes on; the one on the screen stays there. */
static void renew_measures(struct watcher *watcher)
{
    struct measures old = watcher->measures;
    struct error error;
    if (!measures_choose(watcher->followed.drawing, watcher->state.job, &watcher->measures, &error))
        watcher->measures.count = 0;
    const char *shown = watcher->chosen < old.count ? old.items[watcher->chosen].name : "";
    watcher->chosen = 0;
    for (size_t i = 0; i < watcher->measures.count; i++)
        if (strcmp(watcher->measures.items[i].name, shown) == 0)
            watcher->chosen = i;
    free(old.items);
}

/* Reads what is new, and brings all but the grid up to date. */
static bool look(struct watcher *watcher, struct error *error)
{
    struct watch_state *state = &watcher->state;
    struct followed_job *followed = &watcher->followed;
    bool changed;
    if (!followed_job_poll(followed, &changed, error))
        return false;
    if (changed)
        drop_grid(watcher);
    state->job = followed->job;
    state->now_ms = moment_now_ms();
    if (!state->job)
        return true;
    followed_job_renew_power(followed);
    live_summary_renew(&followed->summary, state->job);
    if (changed)
        renew_measures(watcher);
    return true;
}

static void plan_next_look(struct watcher *watcher, int64_t began_ms)
{
    int64_t now_ms = moment_now_ms();
    watcher->next_look_ms = now_ms + MIN_OF(MAX_OF(REST_SHARE * (now_ms - began_ms), LEAST_REST_MS), 60000);
}

static int rest_ms(const struct watcher *watcher)
{
    int64_t left_ms = watcher->next_look_ms - moment_now_ms();
    return (int)MIN_OF(MAX_OF(left_ms, 0), LEAST_REST_MS);
}

/* Bins again only if the job, the measure or the room has changed. */
static void fit_grid(struct watcher *watcher, const struct tty_traits *traits)
{
    struct watch_state *state = &watcher->state;
    struct grid *grid = &watcher->grid;
    if (!state->job || watcher->measures.count == 0)
        return;
    if (!state->grid) {
        grid_tracks_open(&watcher->tracks, state->job);
        grid_open(grid, &watcher->tracks, &watcher->measures.items[watcher->chosen], 1);
        state->grid = grid;
    }
    const struct group *group = &state->job->group;
    struct grid_window window = {group->from_ms, MAX_OF(group->to_ms, group->from_ms + 1), 0};
    size_t bands;
    watch_fit(state, traits, &window.columns, &bands);
    if (window.columns != grid->window.columns || bands != grid->most_bands) {
        grid->most_bands = bands;
        struct pass_settings settings = measures_pass_settings(watcher->session);
        settings.reporter = NULL;
        grid_fill(grid, 1, window, settings);
    }
    state->scale = scale_fit(&state->grid, 1, watcher->aggregate, false);
}

static void collect_summary(struct watcher *watcher, int wait_ms)
{
    live_summary_collect(&watcher->followed.summary, watcher->state.job, wait_ms);
    watch_read_summary(&watcher->state.summary, &watcher->followed.summary.bytes);
}

static void show(struct watcher *watcher, struct tty *tty)
{
    const struct keeper *keeper = &watcher->keeper;
    watcher->state.now_ms = moment_now_ms();
    watcher->state.message = keeper->messages.count > 0
                                 ? keeper->messages.items[keeper->messages.count - 1].text
                                 : followed_job_problem(&watcher->followed);
    collect_summary(watcher, 0);
    fit_grid(watcher, &tty->traits);
    struct buffer text = {0};
    watch_put_screen(&text, &watcher->state, &tty->traits);
    tty_show(tty, text.data);
    free(text.data);
}

static void obey(struct watcher *watcher, int key)
{
    size_t count = watcher->measures.count;
    if (key == 'a') {
        watcher->aggregate = (watcher->aggregate + 1) % AGGREGATE_COUNT;
    } else if (count > 0 && (key == 'm' || key == '\t' || key == TTY_RIGHT || key == TTY_LEFT)) {
        watcher->chosen = (watcher->chosen + (key == TTY_LEFT ? count - 1 : 1)) % count;
        drop_grid(watcher);
    }
}

static void print_status(const struct watcher *watcher)
{
    struct buffer text = {0};
    watch_put_status(&text, &watcher->state);
    fputs(text.data, stdout);
    free(text.data);
}

static bool run_screen(struct watcher *watcher, struct error *error)
{
    struct tty tty;
    if (!tty_open(&tty, error))
        return false;
    watcher->keeper.holding = true;
    bool done = true;
    for (int key = TTY_TIMEOUT; key != 'q' && key != 'Q' && key != TTY_HANG_UP;
         key = tty_wait(&tty, rest_ms(watcher))) {
        int64_t began_ms = moment_now_ms();
        bool due = began_ms >= watcher->next_look_ms;
        obey(watcher, key);
        done = !due || look(watcher, error);
        if (!done)
            break;
        show(watcher, &tty);
        if (due)
            plan_next_look(watcher, began_ms);
    }
    tty_close(&tty);
    release_messages(&watcher->keeper);
    if (done && watcher->state.job)
        print_status(watcher);
    return done;
}

static void print_new_findings(const struct watch_state *state, struct texts *told)
{
    for (size_t i = 0; i < state->summary.findings.count; i++) {
        const struct watch_finding *finding = &state->summary.findings.items[i];
        if (texts_add_once(told, finding->key)) {
            char *text = text_printable(finding->text, false);
            printf("  %s: %s\n", finding->title, text);
            free(text);
        }
    }
}

/* A log does not wait as long for another step as the state does. */
static bool is_over(const struct watch_state *state)
{
    int64_t silence_ms = state->now_ms - state->status->newest_ms;
    switch (state->status->state) {
    case JOB_BETWEEN_STEPS:
        return silence_ms > state->job->group.lanes[0]->rule->least_ms;
    case JOB_SILENT:
        return silence_ms > MOST_SILENCE_MS;
    default:
        return state->status->state != JOB_RUNNING;
    }
}

static bool run_log(struct watcher *watcher, struct error *error)
{
    const struct watch_state *state = &watcher->state;
    struct texts told = {0};
    struct job_status last = {.newest_ms = -1};
    int64_t last_line_ms = 0;
    bool done = true;
    for (bool over = false; !over && !ferror(stdout);) {
        poll(NULL, 0, rest_ms(watcher));
        int64_t began_ms = moment_now_ms();
        if (began_ms < watcher->next_look_ms)
            continue;
        done = look(watcher, error);
        plan_next_look(watcher, began_ms);
        if (done)
            collect_summary(watcher, -1);
        over = !done || (state->job && is_over(state));
        const struct job_status *status = state->status;
        if (!done || !state->job ||
            (status->state == last.state && status->quiet == last.quiet &&
             (status->newest_ms == last.newest_ms || (!over && began_ms < last_line_ms + LOG_PERIOD_MS))))
            continue;
        print_status(watcher);
        print_new_findings(state, &told);
        fflush(stdout);
        last = *status;
        last_line_ms = began_ms;
    }
    texts_destroy(&told);
    return done;
}

bool command_watch(struct session *session, struct error *error)
{
    struct watcher watcher = {.session = session,
                              .keeper = {.reporter = {.message = keep_message},
                                         .console = session->reporter,
                                         .lock = PTHREAD_MUTEX_INITIALIZER},
                              .aggregate = session->options->aggregate};
    session->reporter = session->sources.reporter = &watcher.keeper.reporter;
    struct followed_job *followed = &watcher.followed;
    struct live *live = followed_job_check_metrics(session, error)
                            ? live_open(&session->sources, &session->options->selection, error)
                            : NULL;
    followed_job_open(followed, session, live, watch_write_summary, REST_SHARE);
    char *awaited = live ? live_describe_awaited(live) : NULL;
    watcher.state =
        (struct watch_state){.awaited = awaited, .status = &followed->status, .power = &followed->power};
    bool done = live && (tty_is_usable() ? run_screen(&watcher, error) : run_log(&watcher, error));
    drop_grid(&watcher);
    followed_job_close(followed);
    session->reporter = session->sources.reporter = watcher.keeper.console;
    free(watcher.state.summary.findings.items);
    free(watcher.measures.items);
    free(awaited);
    return done;
}
