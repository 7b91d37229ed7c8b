/* A lane: what one application of one job step did on one node. Read its samples through cursor.h. */
#ifndef EARVIZ_LANE_H
#define EARVIZ_LANE_H

#include "replay/model/storage/series.h"

#include <string.h>

/* Where a lane came from, the most trusted first. A lane has one origin. */
enum origin { ORIGIN_TIMELINE, ORIGIN_CSV, ORIGIN_POSTGRESQL, ORIGIN_MARIADB, ORIGIN_EACCT, ORIGIN_COUNT };

/* A distance between samples is too long when it is over both of these; see cursor.h. */
struct interval_rule {
    double usual_distances;
    int64_t least_ms;
};

/* EAR cuts its times to whole seconds, so what follows another may seem to overlap it by this much. */
enum { CLOCK_ROUNDING_MS = 2000 };

/* Whether a lane is over. A group has the last of these that any of its lanes has. */
enum ending {
    ENDING_PAST,    /* it reported its end, or its job was requeued after it */
    ENDING_UNKNOWN, /* the file that would hold its end may have been left out */
    ENDING_MISSING, /* it was killed, or is still running */
};

/* The GPUs in a lane's records. The bits and the index are the numbers that the records use. */
struct lane_gpus {
    uint8_t seen, granted;      /* all that are seen count as granted unless grant_known */
    uint8_t devices[WIDTH_GPU]; /* the node's number for each */
    bool grant_known;
    bool confined; /* the node has other GPUs, which the lane does not see */
};

/* A record with text, kept as a block of its own. */
struct stored_record {
    uint8_t *bytes;
    size_t size;
};

/* Free the result's bytes. */
struct stored_record stored_record_make(struct block_encoder *encoder, enum record_kind kind,
                                        const struct record *record);

/* False if there is none. Texts last as the stored bytes do. */
bool stored_record_read(const struct stored_record *stored, struct store *store, struct record *record);

struct lane {
    struct lane_key key;
    enum origin origin;
    struct series loops;  /* loops.count, loops.present and loops.nonzero tell what the samples hold */
    struct series events; /* events.count tells how many there are */
    ARRAY(struct stored_record) applications; /* usually one; none while running or if killed */
    struct stored_record context;             /* no bytes unless a timeline gave one */
    struct store *store;
    const struct interval_rule *rule;

    /* Set by view_open. */
    int64_t start_ms, end_ms; /* the lane's own, whatever window is selected */
    int64_t from_ms, to_ms;   /* the part within the selected window */
    size_t node_index;        /* in its job's nodes */
    size_t node_place;        /* among its job's lanes on that node */
    bool unfinished;          /* no record gives its end */
    enum ending ending;       /* what that means, if it is selected */
    bool untimed;             /* nothing says when it ran, so runs.h has placed it */
    bool ran_repeatedly;      /* its records are of several runs, or of several programs in turn */
    bool selected;            /* it is among the view's lanes */
    bool under_earl;          /* EARL measured it, and not only the node daemon */
    bool saw_other_jobs;      /* the plug-in saw another job on the node */
    enum { GRANT_UNKNOWN, GRANT_PART_OF_NODE, GRANT_WHOLE_NODE } grant;
    unsigned job_cpus, restart_count; /* 0 where unknown */
    uint64_t stray_samples;           /* left out, as a wrong clock put them years away */
    struct lane_gpus gpus;
    const char *name, *user, *account, *policy; /* "" where unknown */
};

void lane_destroy(struct lane *lane);

uint64_t lane_key_hash(const struct lane_key *key);

static inline bool lane_key_equals(const struct lane_key *a, const struct lane_key *b)
{
    return a->job == b->job && a->step == b->step && a->app == b->app && strcmp(a->node, b->node) == 0;
}

/* Decodes an application record; number 0 is the longest. False if there is none. Texts last as the lane. */
bool lane_application(const struct lane *lane, size_t index, struct record *record);

/* Likewise the context of the lane's writer. */
bool lane_context(const struct lane *lane, struct record *record);

/* Whether it has loops or an application record, and not only events. */
bool lane_has_measurements(const struct lane *lane);

/* These three are conditions to pass to job_list_nodes. */
bool lane_lacks_loops(const struct lane *lane);
bool lane_end_is_unknown(const struct lane *lane);
bool lane_end_is_missing(const struct lane *lane);

/* Whether a lane has been silent for longer than its records' usual distance explains. */
bool lane_is_overdue(const struct lane *lane, int64_t at_ms);

/* When an application record says it ran: by EARL's own time, else by the step's, else 0. */
int64_t application_start_ms(const struct record *application);
int64_t application_end_ms(const struct record *application);

/* Whether the record holds EARL's measurement, and not only the node daemon's. */
bool application_is_by_earl(const struct lane *lane, const struct record *application);

/* The batch or interactive step, which lasts as long as the job and holds its other steps. */
static inline bool step_is_allocation(uint32_t step)
{
    return step >= STEP_INTERACTIVE;
}

/* The number that the lane's records use for one of the node's GPUs. -1 unless it is granted to the lane. */
int lane_gpu_number(const struct lane *lane, unsigned device);

/* A bit for each GPU or socket that has any value other than zero in the set. */
unsigned slotset_devices(const struct slotset *nonzero, enum scope scope);

/* Whether the samples describe the whole node, at the daemon's resolution, and not the application. */
bool lane_is_whole_node(const struct lane *lane);

/* Whether a user's name tells who it is. A process without LOGNAME gets one of EARL's own making. */
bool user_is_known(const char *user);

/* "timelines", "CSV files", "PostgreSQL", "MariaDB" or "eacct". */
const char *origin_name(enum origin origin);

#endif
