#include "replay/model/job/job_filter.h"

static bool takes_all(const struct texts *list)
{
    return !list || list->count == 0;
}

bool job_filter_takes(const struct job_filter *filter, const struct job *job)
{
    if (!texts_allow(filter->users, job->group.user, false))
        return false;
    for (size_t i = 0; i < job->group.lane_count; i++)
        if (texts_allow(filter->name_patterns, job->group.lanes[i]->name, true))
            return true;
    return false;
}

bool job_filter_refuse(const struct job_filter *filter, struct error *error)
{
    if (takes_all(filter->users) && takes_all(filter->name_patterns))
        return error_set(error, "no job ran between --start-time and --end-time");
    return error_set(error,
                     "no job is left by %s; without that, --by user and --by app list the users and names",
                     takes_all(filter->users)           ? "--name"
                     : takes_all(filter->name_patterns) ? "--user"
                                                        : "--user and --name");
}
