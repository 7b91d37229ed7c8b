#include "replay/output/live/server.h"

#include "replay/base/os/forked_task.h"
#include "replay/output/live/admission.h"
#include "replay/output/live/token.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* libmicrohttpd 0.9.71 gave its callbacks' result a type of its own. */
#if MHD_VERSION >= 0x00097002
typedef enum MHD_Result handled;
#else
typedef int handled;
#endif

/* A browser opens six connections, and may bring the cookies of other programs on localhost. */
enum { MOST_CONNECTIONS = ADMISSION_MOST_WAITING + 128, MOST_REQUEST_BYTES = 32 * 1024, IDLE_SECONDS = 15 };

/* Children at once. Further long work is done in turn by the server itself. */
enum { MOST_DEFERRED = 4 };

struct server_request {
    struct MHD_Connection *connection;
    struct deferred_request *vacancy; /* NULL if it cannot be deferred */
};

/* A request whose connection is suspended while a child works on it. */
struct deferred_request {
    struct server *server;
    struct MHD_Connection *connection; /* NULL: vacant */
    const char *path;
    struct server_answer answer;
    struct forked_task task;
};

struct server {
    struct MHD_Daemon *daemon;
    server_handler *handler;
    void *context;
    unsigned port;
    const char *token;
    struct admission admission;
    struct deferred_request deferred[MOST_DEFERRED];
};

const char *server_parameter(const struct server_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

bool server_read_number(const struct server_request *request, const char *name, uint64_t most,
                        uint64_t *number)
{
    const char *text = server_parameter(request, name);
    return text && text_to_natural(text, number) && *number <= most;
}

static int descriptor_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static const char *header(const struct server_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static bool has_token(const struct server *server, const struct server_request *request)
{
    static const char scheme[] = "Bearer ";
    const char *authorization = header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    return token_matches(server->token, server_parameter(request, "token")) ||
           (authorization && strncasecmp(authorization, scheme, strlen(scheme)) == 0 &&
            token_matches(server->token, authorization + strlen(scheme)));
}

/* Keeps out pages whose own name was made to resolve to loopback. A tunnel's near end may have any port. */
static bool is_loopback_host(const char *host)
{
    static const char *const names[] = {"localhost", "127.0.0.1", "[::1]"};
    for (size_t i = 0; host && i < COUNT_OF(names); i++) {
        if (strncasecmp(host, names[i], strlen(names[i])) != 0)
            continue;
        const char *rest = host + strlen(names[i]);
        uint64_t port;
        return *rest == '\0' || (*rest == ':' && text_to_natural(rest + 1, &port));
    }
    return false;
}

static bool has_body(const struct server_request *request)
{
    const char *length = header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return (length && strcmp(length, "0") != 0) || header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING);
}

/* False if the request is in order. */
static bool refuse(const struct server *server, const struct server_request *request, const char *method,
                   struct server_answer *answer)
{
    const struct {
        bool applies;
        unsigned status;
        const char *text;
    } refusals[] = {
        {!is_loopback_host(header(request, MHD_HTTP_HEADER_HOST)), MHD_HTTP_FORBIDDEN,
         "This server answers only as localhost or 127.0.0.1. From another machine, use ssh -L.\n"},
        {!has_token(server, request), MHD_HTTP_FORBIDDEN,
         "The token is missing or wrong. Open the whole URL that earviz-replay printed.\n"},
        {strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0,
         MHD_HTTP_METHOD_NOT_ALLOWED, "Only GET and HEAD are answered.\n"},
        {has_body(request), HTTP_BAD_REQUEST, "A request must have no body.\n"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        if (refusals[i].applies) {
            answer->status = refusals[i].status;
            buffer_put(&answer->body, refusals[i].text);
            return true;
        }
    }
    return false;
}

static handled send_answer(struct MHD_Connection *connection, struct server_answer *answer)
{
    const char *const headers[][2] = {
        {MHD_HTTP_HEADER_CONTENT_TYPE, answer->type},    {MHD_HTTP_HEADER_ALLOW, "GET, HEAD"},
        {MHD_HTTP_HEADER_CACHE_CONTROL, "no-store"},     {"Referrer-Policy", "no-referrer"},
        {"X-Content-Type-Options", "nosniff"},           {"X-Frame-Options", "DENY"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
    };
    size_t size = answer->body.size;
    struct MHD_Response *response = memory_checked(
        MHD_create_response_from_buffer(size, buffer_take(&answer->body), MHD_RESPMEM_MUST_FREE));
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    handled queued = MHD_queue_response(connection, answer->status, response);
    MHD_destroy_response(response);
    return queued;
}

bool server_defer(const struct server_request *request, struct server_answer *answer)
{
    answer->deferred = request->vacancy != NULL;
    return answer->deferred;
}

static struct deferred_request *find_vacancy(struct server *server)
{
    for (size_t i = 0; i < MOST_DEFERRED; i++)
        if (!server->deferred[i].connection)
            return &server->deferred[i];
    return NULL;
}

static void answer_deferred(void *context, struct buffer *body)
{
    const struct deferred_request *deferred = context;
    struct server_answer answer = {.body = *body};
    deferred->server->handler(deferred->server->context, deferred->path,
                              &(struct server_request){.connection = deferred->connection}, &answer);
    *body = answer.body;
}

/* Sends the child's answer, or a refusal if it has not finished. */
static void conclude(struct deferred_request *deferred)
{
    if (deferred->task.started)
        deferred->answer.status = MHD_HTTP_SERVICE_UNAVAILABLE;
    forked_task_cancel(&deferred->task);
    send_answer(deferred->connection, &deferred->answer);
    MHD_resume_connection(deferred->connection);
    deferred->connection = NULL;
}

static handled on_request(void *context, struct MHD_Connection *connection, const char *path,
                          const char *method, const char *version, const char *upload,
                          size_t *upload_size, /* NOLINT(readability-non-const-parameter) */
                          void **seen)
{
    (void)version, (void)upload, (void)upload_size;
    struct server *server = context;
    struct server_request request = {connection, find_vacancy(server)};
    struct server_answer answer = {.status = HTTP_OK, .type = "text/plain; charset=utf-8"};
    /* An answer to the first call closes the connection, which suits a refusal; others wait for the second.
     */
    if (refuse(server, &request, method, &answer))
        return send_answer(connection, &answer);
    if (!*seen) {
        admission_remove(&server->admission, connection);
        *seen = server;
        return MHD_YES;
    }
    server->handler(server->context, path, &request, &answer);
    if (!answer.deferred)
        return send_answer(connection, &answer);
    *request.vacancy =
        (struct deferred_request){.server = server, .connection = connection, .path = path, .answer = answer};
    MHD_suspend_connection(connection);
    forked_task_start(&request.vacancy->task, answer_deferred, request.vacancy);
    return MHD_YES;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **own,
                          enum MHD_ConnectionNotificationCode event)
{
    (void)own;
    struct server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        admission_add(&server->admission, connection, descriptor_of(connection));
    else
        admission_remove(&server->admission, connection);
}

/* Our own socket, because libmicrohttpd does not say why a port could not be had. */
static bool start_daemon(struct server *server, unsigned port, struct error *error)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        error_format(error, "cannot listen on 127.0.0.1:%u: %s; --serve without a port takes a free one",
                     port, strerror(errno));
        if (listener >= 0)
            close(listener);
        return false;
    }
    server->port = ntohs(address.sin_port);
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET,
        listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)MOST_REQUEST_BYTES, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server, MHD_OPTION_END);
    return server->daemon || error_set(error, "cannot start libmicrohttpd %s", MHD_get_version());
}

struct server *server_open(unsigned port, const char *token, server_handler *handler, void *context,
                           struct error *error)
{
    struct server *server = memory_zeroed(1, sizeof *server);
    *server = (struct server){.handler = handler, .context = context, .token = token};
    if (start_daemon(server, port, error))
        return server;
    server_close(server);
    return NULL;
}

void server_close(struct server *server)
{
    if (server && server->daemon) {
        /* libmicrohttpd must not be stopped with connections suspended. */
        for (size_t i = 0; i < MOST_DEFERRED; i++)
            if (server->deferred[i].connection)
                conclude(&server->deferred[i]);
        MHD_stop_daemon(server->daemon);
    }
    free(server);
}

unsigned server_port(const struct server *server)
{
    return server->port;
}

void server_run(struct server *server, int wait_ms)
{
    MHD_UNSIGNED_LONG_LONG due_ms;
    if (MHD_get_timeout(server->daemon, &due_ms) == MHD_YES && due_ms < (unsigned)wait_ms)
        wait_ms = (int)due_ms;
    /* For each deferred request its client and its child, and last the other connections. */
    struct pollfd events[2 * MOST_DEFERRED + 1];
    for (size_t i = 0; i < MOST_DEFERRED; i++) {
        const struct deferred_request *deferred = &server->deferred[i];
        events[2 * i] = events[2 * i + 1] = (struct pollfd){.fd = -1};
        if (!deferred->connection)
            continue;
        events[2 * i] = (struct pollfd){.fd = descriptor_of(deferred->connection), .events = POLLRDHUP};
        if (deferred->task.child > 0)
            events[2 * i + 1] = (struct pollfd){.fd = deferred->task.pipe, .events = POLLIN};
    }
    events[COUNT_OF(events) - 1] = (struct pollfd){
        .fd = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, .events = POLLIN};
    poll(events, COUNT_OF(events), wait_ms);
    for (size_t i = 0; i < MOST_DEFERRED; i++) {
        struct deferred_request *deferred = &server->deferred[i];
        if (deferred->connection &&
            (events[2 * i].revents || forked_task_finish(&deferred->task, 0, &deferred->answer.body)))
            conclude(deferred);
    }
    MHD_run(server->daemon);
}
