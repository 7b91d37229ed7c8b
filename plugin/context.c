#include "plugin/context.h"

#include "common/annotate.h"
#include "plugin/grant.h"

#include <stdio.h>
#include <stdlib.h>

/* The first variable of each row that is set gives the value. The texts come first. */
static const struct {
    unsigned slot;
    const char *variables[3];
} sources[] = {
    {SLOT_CLUSTER, {"SLURM_CLUSTER_NAME"}},
    {SLOT_JOB_NAME, {"SLURM_JOB_NAME", "PBS_JOBNAME", "OAR_JOB_NAME"}},
    /* LOGNAME is what EARL puts into the application record. */
    {SLOT_USER, {"SLURM_JOB_USER", "LOGNAME", "USER"}},
    {SLOT_ACCOUNT, {"SLURM_JOB_ACCOUNT", "PBS_ACCOUNT"}},
    {SLOT_ARRAY_JOB, {"SLURM_ARRAY_JOB_ID", "PBS_ARRAY_ID", "OAR_ARRAY_ID"}},
    {SLOT_ARRAY_TASK, {"SLURM_ARRAY_TASK_ID", "PBS_ARRAY_INDEX", "OAR_ARRAY_INDEX"}},
    {SLOT_RESTART_COUNT, {"SLURM_RESTART_COUNT"}},
    /* Under mpirun, the tasks of Slurm's step are the launcher's own. */
    {SLOT_RANKS, {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}},
};

void context_read(struct context *context, const char *layout, const char *version)
{
    struct record *record = &context->record;
    record_clear(record);
    record_set(record, SLOT_LAYOUT, (union value){.text = layout});
    if (*version)
        record_set(record, SLOT_EAR_VERSION, (union value){.text = version});
    for (size_t row = 0; row < COUNT_OF(sources); row++) {
        const char *const *variables = sources[row].variables;
        const char *text = NULL;
        for (size_t i = 0; i < COUNT_OF(sources[row].variables) && variables[i] && !(text && *text); i++)
            text = getenv(variables[i]);
        if (text && *text && row < CONTEXT_TEXTS) {
            snprintf(context->texts[row], sizeof context->texts[row], "%s", text);
            record_set(record, sources[row].slot, (union value){.text = context->texts[row]});
        } else if (text && *text >= '0' && *text <= '9') {
            record_set(record, sources[row].slot, (union value){.natural = strtoull(text, NULL, 10)});
        }
    }
    grant_read(record);
}
