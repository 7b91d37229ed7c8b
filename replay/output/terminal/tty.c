#include "replay/output/terminal/tty.h"

#include "replay/base/os/terminal.h"
#include "replay/base/text.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { MOST_WIDTH = 1000, MOST_HEIGHT = 500 };

/* The second screen, no cursor and no wrapping of long lines; and back. */
static const char ENTER[] = "\033[?1049h\033[?25l\033[?7l";
static const char LEAVE[] = "\033[0m\033[?7h\033[?25h\033[?1049l";

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

bool tty_is_usable(void)
{
    return isatty(STDOUT_FILENO) && *variable("TERM") && !terminal_is_dumb();
}

static struct tty_traits read_traits(void)
{
    static const char *const few_colours[] = {"vt", "linux", "ansi"};
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    struct tty_traits traits = {.width = size.ws_col ? MIN_OF(size.ws_col, MOST_WIDTH) : 80,
                                .height = size.ws_row ? MIN_OF(size.ws_row, MOST_HEIGHT) : 24,
                                .colours = TTY_256_COLOURS,
                                .ascii_only = !terminal_speaks_utf8()};
    for (size_t i = 0; i < COUNT_OF(few_colours); i++)
        if (strncmp(variable("TERM"), few_colours[i], strlen(few_colours[i])) == 0)
            traits.colours = TTY_PLAIN;
    if (strcmp(variable("COLORTERM"), "truecolor") == 0 || strcmp(variable("COLORTERM"), "24bit") == 0)
        traits.colours = TTY_TRUE_COLOUR;
    if (terminal_declines_colour())
        traits.colours = TTY_PLAIN;
    return traits;
}

/* Safe in a signal handler. A terminal that has gone shows when it is next read. */
static void send(const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t written = write(STDOUT_FILENO, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return;
        bytes += written;
        size -= (size_t)written;
    }
}

static void leave(void *context)
{
    const struct tty *tty = context;
    send(LEAVE, sizeof LEAVE - 1);
    if (tty->has_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &tty->before);
}

static void enter(struct tty *tty)
{
    struct termios raw = tty->before;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    /* In the background this stops the program until it is brought forward. */
    if (tty->has_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    tty->traits = read_traits();
    cleanup_add(&tty->cleanup);
    send(ENTER, sizeof ENTER - 1);
}

bool tty_open(struct tty *tty, struct error *error)
{
    *tty = (struct tty){.cleanup = {.undo = leave, .context = tty}};
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGWINCH);
    sigaddset(&set, SIGTSTP);
    sigaddset(&set, SIGCONT);
    tty->signals = signalfd(-1, &set, SFD_CLOEXEC);
    if (tty->signals < 0)
        return error_set(error, "cannot follow the terminal: %s", strerror(errno));
    pthread_sigmask(SIG_BLOCK, &set, &tty->mask_before);
    /* A background job would save the settings of the shell's line editor; so wait for the foreground. */
    tcdrain(STDIN_FILENO);
    tty->has_keys = tcgetattr(STDIN_FILENO, &tty->before) == 0;
    enter(tty);
    return true;
}

void tty_close(struct tty *tty)
{
    leave(tty);
    cleanup_remove(&tty->cleanup);
    close(tty->signals);
    pthread_sigmask(SIG_SETMASK, &tty->mask_before, NULL);
}

void tty_show(const struct tty *tty, const char *lines)
{
    struct buffer screen = {0};
    for (size_t row = 1; row <= tty->traits.height; row++) {
        size_t length = strcspn(lines, "\n");
        buffer_format(&screen, "\033[%zuH\033[K%.*s", row, (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
    send(screen.data, screen.size);
    free(screen.data);
}

static void suspend(struct tty *tty)
{
    leave(tty);
    cleanup_remove(&tty->cleanup);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    enter(tty);
}

static int read_key(void)
{
    unsigned char bytes[32];
    ssize_t count = read(STDIN_FILENO, bytes, 1);
    if (count <= 0)
        return count < 0 && (errno == EINTR || errno == EAGAIN) ? TTY_TIMEOUT : TTY_HANG_UP;
    if (bytes[0] != '\033' || poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) <= 0)
        return bytes[0];
    /* The rest of an escape sequence must not be taken for keys. */
    count = read(STDIN_FILENO, bytes, sizeof bytes);
    int final = count > 0 ? bytes[count - 1] : 0;
    return final == 'C' ? TTY_RIGHT : final == 'D' ? TTY_LEFT : TTY_TIMEOUT;
}

int tty_wait(struct tty *tty, int timeout_ms)
{
    struct pollfd waits[] = {{.fd = tty->signals, .events = POLLIN},
                             {.fd = tty->has_keys ? STDIN_FILENO : -1, .events = POLLIN},
                             {.fd = STDOUT_FILENO}};
    if (poll(waits, COUNT_OF(waits), timeout_ms) <= 0)
        return TTY_TIMEOUT;
    if (waits[2].revents)
        return TTY_HANG_UP;
    struct signalfd_siginfo caught;
    if (!waits[0].revents || read(tty->signals, &caught, sizeof caught) != sizeof caught)
        return waits[1].revents ? read_key() : TTY_TIMEOUT;
    if (caught.ssi_signo == SIGTSTP)
        suspend(tty);
    tty->traits = read_traits();
    return TTY_REDRAW;
}
