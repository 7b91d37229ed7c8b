#include "tests/host/stress.h"

#include "tests/host/earl.h"
#include "tests/host/system.h"
#include "tests/host/workload.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SEALED_BLOCK_BYTES = 1500, SMALL_STACK_BYTES = 8 << 10, PAINT = 0xC3 };

struct lane_key stress_lane;
static atomic_uint next_number;
static atomic_bool inside, released;

void stress_restart(void)
{
    next_number = 0;
}

unsigned stress_sent(void)
{
    return next_number;
}

static void make_numbered(struct record *record)
{
    uint64_t number = next_number++;
    uint64_t random = number;
    record_clear(record);
    record->time_ms = STRESS_START_MS + (int64_t)number * 1000;
    record_set_number(record, SLOT_LOOP_ID, (double)number);
    record_set_number(record, SLOT_DC_POWER, 100 + (double)number / 8);
    /* Noise, so that a sealed block spans pages as a real one does. */
    for (unsigned slot = SLOT_SPOPS_SINGLE; slot <= SLOT_SPOPS_512; slot++)
        record_set(record, slot, (union value){.natural = random_below(&random, UINT64_C(1) << 50)});
    record_set(record, SLOT_CPI, (union value){.real = number % 5 ? 1e303 : __builtin_nan("")});
}

void stress_plainly(unsigned count)
{
    struct record record;
    for (unsigned i = 0; i < count; i++) {
        make_numbered(&record);
        earl_report(STRUCT_LOOP, &stress_lane, &record);
    }
}

void stress_slowly(unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        stress_plainly(1);
        if (i % 4 == 0)
            system_sleep(1e-4);
    }
}

static void *send_some(void *count)
{
    stress_plainly(*(const unsigned *)count);
    return NULL;
}

static void *send_until_released(void *unused)
{
    while (!released) {
        stress_plainly(1);
        pthread_testcancel();
    }
    return unused;
}

static pthread_t start_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    inside = released = false;
    if (pthread_create(&thread, NULL, work, argument) != 0)
        die("cannot start a thread");
    return thread;
}

static void await(atomic_bool *flag)
{
    while (!*flag)
        system_sleep(1e-4);
}

static void await_success(pid_t child)
{
    int status = -1;
    if (waitpid(child, &status, 0) != child || status != 0)
        die("a child ended with wait status %d", status);
}

void stress_from_two_threads(unsigned count)
{
    unsigned half = count / 2;
    pthread_t thread = start_thread(send_some, &half);
    stress_plainly(count - half);
    pthread_join(thread, NULL);
}

static _Thread_local volatile sig_atomic_t in_handler;

static void send_one(int number)
{
    (void)number;
    in_handler = true;
    stress_plainly(1);
    in_handler = false;
}

static void raise_alarm(size_t size)
{
    if (!in_handler && (size > SEALED_BLOCK_BYTES || next_number % 7 == 0))
        raise(SIGALRM);
}

void stress_with_signals(unsigned count)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = send_one}, NULL);
    pretend.before_write = raise_alarm;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 700}, {0, 700}}, NULL);
    stress_plainly(count);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    pretend.before_write = NULL;
}

/* Sleeping is a cancellation point, like the write that it stands for. */
static void linger(size_t size)
{
    (void)size;
    inside = true;
    system_sleep(5e-4);
    inside = false;
}

void stress_with_cancellation(unsigned count)
{
    pretend.before_write = linger;
    for (unsigned i = 0; i < count; i++) {
        pthread_t thread = start_thread(send_until_released, NULL);
        await(&inside);
        pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
    pretend.before_write = NULL;
}

static struct parcel waiting;
static unsigned char *handler_frame;

static void send_waiting(int number)
{
    (void)number;
    handler_frame = __builtin_frame_address(0);
    earl_call(CALL_LOOPS, 0, waiting.bytes, 1);
}

void stress_on_small_stack(unsigned count)
{
    static unsigned char stack[256 << 10];
    memset(stack, PAINT, sizeof stack);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = send_waiting, .sa_flags = SA_ONSTACK}, NULL);
    earl.watchful = false;
    for (unsigned i = 0; i < count; i++) {
        struct record record;
        make_numbered(&record);
        earl_pack(&waiting, STRUCT_LOOP, &stress_lane, &record, false);
        system_set_clock(record.time_ms);
        raise(SIGUSR1);
    }
    const unsigned char *deepest = stack;
    while (*deepest == PAINT)
        deepest++;
    if (handler_frame - deepest > SMALL_STACK_BYTES)
        die("the plug-in took %td bytes of stack", handler_frame - deepest);
}

void stress_without_standard_files(unsigned count)
{
    int saved[3];
    for (int i = 0; i < 3; i++)
        saved[i] = fcntl(i, F_DUPFD, 100);
    for (int i = 0; i < 3; i++)
        close(i);
    stress_plainly(count);
    bool taken = false;
    for (int i = 0; i < 3; i++) {
        taken |= fcntl(i, F_GETFD) >= 0;
        dup2(saved[i], i);
    }
    if (taken)
        die("the plug-in took a standard descriptor");
}

static void hang(size_t size)
{
    if (size == 0 || inside)
        return;
    inside = true;
    await(&released);
}

void stress_behind_hung_write(unsigned count)
{
    unsigned one = 1;
    pretend.before_write = hang;
    pthread_t thread = start_thread(send_some, &one);
    await(&inside);
    stress_plainly(count);
    released = true;
    pthread_join(thread, NULL);
    pretend.before_write = NULL;
}

void stress_with_forks(unsigned count)
{
    pretend.before_write = linger;
    pthread_t thread = start_thread(send_until_released, NULL);
    for (unsigned k = 1; k <= count; k++) {
        await(&inside);
        pid_t child = fork();
        if (child == 0) {
            pretend.before_write = NULL;
            earl_call(CALL_DISPOSE, 0, NULL, 0);
            earl_call(CALL_INIT, 0, NULL, 0);
            stress_lane.app = k;
            stress_restart();
            stress_plainly(3);
            earl_call(CALL_DISPOSE, 0, NULL, 0);
            _exit(0);
        }
        await_success(child);
    }
    released = true;
    pthread_join(thread, NULL);
    pretend.before_write = NULL;
}

static struct {
    timer_t timer;
    long delay_ns;
    unsigned seals_left; /* the fuse is lit at this seal; 0 if at a record */
} fuse;

static void light_fuse(void)
{
    if (fuse.delay_ns == 0)
        raise(SIGKILL);
    timer_settime(fuse.timer, 0, &(struct itimerspec){.it_value.tv_nsec = fuse.delay_ns}, NULL);
}

static void count_seals(size_t size)
{
    if (size > SEALED_BLOCK_BYTES && fuse.seals_left > 0 && --fuse.seals_left == 0)
        light_fuse();
}

/* A third die during the first seal, a third as an older tail is retired, and a third anywhere. */
static _Noreturn void run_until_killed(uint64_t random, volatile unsigned *returned)
{
    uint64_t moment = random_below(&random, 3);
    uint64_t last = moment == 0 ? random_below(&random, 300) : UINT64_MAX;
    fuse.seals_left = moment == 1;
    fuse.delay_ns = random_below(&random, 8) == 0 ? 0 : (long)random_below(&random, 150000);
    pretend.before_write = count_seals;
    pretend.before_sync = moment == 2 ? light_fuse : NULL;
    if (timer_create(CLOCK_MONOTONIC,
                     &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                     &fuse.timer) != 0)
        die("cannot make a timer");
    earl_call(CALL_INIT, 0, NULL, 0);
    for (;; *returned += 1) {
        if (*returned == last)
            light_fuse();
        stress_plainly(1);
    }
}

void stress_with_kills(unsigned count, uint64_t seed)
{
    unsigned *returned =
        mmap(NULL, sizeof *returned, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    earl.watchful = false;
    for (unsigned k = 1; k <= count; k++) {
        uint64_t random = random_below(&seed, UINT64_MAX);
        int status = 0;
        *returned = 0;
        stress_lane.app = k;
        pid_t child = fork();
        if (child == 0)
            run_until_killed(random, returned);
        if (waitpid(child, &status, 0) != child || !WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
            die("a child ended with wait status %d", status);
        printf(" %u", *returned);
    }
}
