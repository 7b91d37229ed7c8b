/* The entry points that EARL and eard look up in a report plug-in. They are all that earviz.so exports. */
#ifndef EARVIZ_REPORT_H
#define EARVIZ_REPORT_H

/* EAR's report_id_t, the same in every release. */
struct report_id {
    int local_rank, global_rank, node_id;
    int master_rank; /* -1 unless the process reports for its node */
    int pid;         /* stale after a fork */
};

/* The type of report_misc that carries the application record of a workflow's process. */
enum { REPORT_MISC_APPLICATION = 16 };

#define REPORT_EXPORT __attribute__((visibility("default")))

/* All return 0, whatever happens: EARL has no use for a failure. The structs are borrowed. */
REPORT_EXPORT int report_init(const struct report_id *id, const void *configuration);
REPORT_EXPORT int report_loops(const struct report_id *id, const void *loops, unsigned count);
REPORT_EXPORT int report_events(const struct report_id *id, const void *events, unsigned count);
REPORT_EXPORT int report_applications(const struct report_id *id, const void *applications, unsigned count);
REPORT_EXPORT int report_misc(const struct report_id *id, unsigned type, const void *data, unsigned count);

/* Only eard calls this. */
REPORT_EXPORT int report_periodic_metrics(const struct report_id *id, const void *periods, unsigned count);

/* Means "flush": the summary events and the application record come after it. */
REPORT_EXPORT int report_dispose(const struct report_id *id);

#endif
