/* A job's regions for the report page. web/report/types.d.ts describes them. */
#ifndef EARVIZ_REPORT_REGIONS_H
#define EARVIZ_REPORT_REGIONS_H

#include "replay/base/json.h"
#include "replay/model/job/job.h"

/* Writes the member "regions", if the job has any. */
void report_regions_write(struct json *json, const struct job *job);

#endif
