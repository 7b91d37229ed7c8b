/* Numbered loop records, sent in the most awkward circumstances that a job can make. */
#ifndef EARVIZ_STRESS_H
#define EARVIZ_STRESS_H

#include "common/record.h"

#define STRESS_START_MS INT64_C(1767225600000)

/* Whose records are being sent. */
extern struct lane_key stress_lane;

/* Starts again from number 0. */
void stress_restart(void);

/*
 * Loop n has the id n, a power of 100 + n / 8 W and a time n seconds after the start. Each of these sends
 * `count` of them, or does its deed `count` times.
 */
void stress_plainly(unsigned count);
void stress_slowly(unsigned count); /* for about as long as a replay takes */
void stress_from_two_threads(unsigned count);
void stress_with_signals(unsigned count); /* whose handler sends loops too */
void stress_with_cancellation(unsigned count);
void stress_on_small_stack(unsigned count); /* in a signal handler */
void stress_without_standard_files(unsigned count);
void stress_behind_hung_write(unsigned count);

/* Forks while another thread is inside the plug-in. Child k is application k, and sends 3 loops. */
void stress_with_forks(unsigned count);

/* Kills process k, application k, at a random instant. Prints for each how many of its calls returned. */
void stress_with_kills(unsigned count, uint64_t seed);

/* How many loops this process has sent. */
unsigned stress_sent(void);

#endif
