/*
 * An HTTP server for one user of a shared machine. It listens on loopback only, answers GET and HEAD only,
 * and only to requests that carry its token and name a loopback host. It knows no files: every answer
 * comes from the caller's function, in the thread that calls server_run.
 */
#ifndef EARVIZ_SERVER_H
#define EARVIZ_SERVER_H

#include "common/error.h"
#include "replay/base/text.h"

enum http_status { HTTP_OK = 200, HTTP_BAD_REQUEST = 400, HTTP_NOT_FOUND = 404 };

struct server;
struct server_request;

struct server_answer {
    unsigned status;  /* starts as HTTP_OK */
    const char *type; /* the Content-Type; starts as plain text */
    struct buffer body;
    bool deferred;
};

typedef void server_handler(void *context, const char *path, const struct server_request *request,
                            struct server_answer *answer);

/*
 * Port 0 takes any free one. The token must outlast the server. Requests give it as the parameter "token", or
 * as "Authorization: Bearer TOKEN".
 */
MUST_CHECK struct server *server_open(unsigned port, const char *token, server_handler *handler,
                                      void *context, struct error *error);
void server_close(struct server *server);

unsigned server_port(const struct server *server);

/* Answers the requests that are there or arrive within `wait_ms`. A signal cuts the wait short. */
void server_run(struct server *server, int wait_ms);

/*
 * For a handler that has long work ahead. If this returns true, the handler must return: it is called again
 * in a child process, where this returns false, and the body from there is sent with the status and type from
 * here. Other requests are answered meanwhile, and the child ends if its client leaves.
 */
bool server_defer(const struct server_request *request, struct server_answer *answer);

/* A parameter of the URL, decoded, or NULL. */
const char *server_parameter(const struct server_request *request, const char *name);

/* False if the parameter is missing or is no number up to `most`. */
bool server_read_number(const struct server_request *request, const char *name, uint64_t most,
                        uint64_t *number);

#endif
