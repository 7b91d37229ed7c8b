#include "replay/output/live/admission.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>

/* Asks the kernel who owns the other end. An SSH tunnel's end is its user's. False if it does not say. */
static bool peer_is_this_user(int descriptor)
{
    struct sockaddr_in own = {0};
    struct sockaddr_in peer = {0};
    if (getsockname(descriptor, (struct sockaddr *)&own, &(socklen_t){sizeof own}) != 0 ||
        getpeername(descriptor, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) != 0)
        return false;
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        {.nlmsg_len = sizeof question, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = AF_INET,
         .sdiag_protocol = IPPROTO_TCP,
         .idiag_states = ~0U,
         .id = {.idiag_sport = peer.sin_port,
                .idiag_dport = own.sin_port,
                .idiag_src = {peer.sin_addr.s_addr},
                .idiag_dst = {own.sin_addr.s_addr},
                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return false;
    bool answered = send(kernel, &question, sizeof question, 0) > 0 &&
                    recv(kernel, &answer, sizeof answer, 0) == (ssize_t)sizeof answer &&
                    answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(kernel);
    return answered && answer.body.idiag_uid == geteuid();
}

void admission_add(struct admission *admission, const void *connection, int descriptor)
{
    admission->waiting[admission->count++] =
        (struct waiting_connection){connection, descriptor, peer_is_this_user(descriptor)};
    if (admission->count <= ADMISSION_MOST_WAITING)
        return;
    size_t at = 0;
    while (at < admission->count && admission->waiting[at].is_own)
        at++;
    const struct waiting_connection *ended = &admission->waiting[at < admission->count ? at : 0];
    shutdown(ended->descriptor, SHUT_RDWR);
    admission_remove(admission, ended->connection);
}

void admission_remove(struct admission *admission, const void *connection)
{
    size_t kept = 0;
    for (size_t i = 0; i < admission->count; i++)
        if (admission->waiting[i].connection != connection)
            admission->waiting[kept++] = admission->waiting[i];
    admission->count = kept;
}
