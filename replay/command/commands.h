/* The commands. Each turns options and configuration into calls of sources, analyses and outputs. */
#ifndef EARVIZ_COMMANDS_H
#define EARVIZ_COMMANDS_H

#include "replay/cli/session.h"
#include "replay/command/destination.h"

MUST_CHECK bool command_all(struct session *session, struct error *error);
MUST_CHECK bool command_summary(struct session *session, struct error *error);
MUST_CHECK bool command_compare(struct session *session, struct error *error);
MUST_CHECK bool command_runtime(struct session *session, struct error *error);
MUST_CHECK bool command_plot(struct session *session, struct error *error);
MUST_CHECK bool command_ear2prv(struct session *session, struct error *error);
MUST_CHECK bool command_report(struct session *session, struct error *error);
MUST_CHECK bool command_fleet(struct session *session, struct error *error);
MUST_CHECK bool command_csv(struct session *session, struct error *error);
MUST_CHECK bool command_table(struct session *session, struct error *error);
MUST_CHECK bool command_stream(struct session *session, struct error *error);
MUST_CHECK bool command_serve(struct session *session, struct error *error);
MUST_CHECK bool command_watch(struct session *session, struct error *error);
MUST_CHECK bool command_doctor(struct session *session, struct error *error);
MUST_CHECK bool command_print_config(struct session *session, struct error *error);
MUST_CHECK bool command_avail_metrics(struct session *session, struct error *error);
MUST_CHECK bool command_version(struct session *session, struct error *error);
MUST_CHECK bool command_help(struct session *session, struct error *error);
MUST_CHECK bool command_help_all(struct session *session, struct error *error);

/* What the formats write, for commands that combine them. */

/*
 * One figure of the metrics in -m, or of those that matter for the job, with the findings marked. Plan it,
 * run the pass, then produce it, which also tells what went wrong in planning.
 */
NEVER_NULL struct planned_overview *plan_overview(const struct session *session, struct pass *pass);
MUST_CHECK bool produce_overview(struct session *session, struct planned_overview *plan,
                                 const struct summary *summary, const char *path, struct error *error);
void planned_overview_destroy(struct planned_overview *plan);

/* The same metrics of two runs side by side, each on one colour scale. */
MUST_CHECK bool produce_comparison(struct session *session, const struct job *first, const struct job *second,
                                   const char *path, struct error *error);

/* The report page, in the same three steps as the overview. */
NEVER_NULL struct planned_report *plan_report(const struct session *session, struct pass *pass);
MUST_CHECK bool produce_report(struct session *session, struct planned_report *plan,
                               const struct summary *summary, const char *path, struct error *error);
void planned_report_destroy(struct planned_report *plan);

/* `base`.prv with its .pcf, .row and views, likewise. It is made coarse if it would be huge. */
NEVER_NULL struct planned_trace *plan_trace(const struct session *session, struct pass *pass);
MUST_CHECK bool produce_trace(const struct planned_trace *plan, const struct summary *summary,
                              const char *base, struct error *error);
void planned_trace_destroy(struct planned_trace *plan);

#endif
