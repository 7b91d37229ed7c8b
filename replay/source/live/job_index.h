/*
 * Which jobs have timelines under the user's paths, kept up to date by listing the directories that changed.
 * It knows only files that end in .evz, and takes each to be of one job.
 */
#ifndef EARVIZ_JOB_INDEX_H
#define EARVIZ_JOB_INDEX_H

#include "replay/base/text.h"

struct job_index;

struct indexed_file {
    struct indexed_job *job; /* NULL if the file cannot be read */
    uint64_t serial;         /* later finds have higher ones */
    bool is_listed;          /* by the listing that is under way */
    char path[];
};

struct indexed_job {
    uint64_t id;
    int64_t modified_ms; /* the latest that was seen of its files */
    uint64_t changes;    /* grows when it gains or loses a file, or job_index_check finds it modified */
    size_t open_files;   /* tails and the daemon's files, without which it is not running */
    ARRAY(struct indexed_file *) files;
};

/* `paths` are as in struct source_request, and must outlast the index. It starts empty. */
NEVER_NULL struct job_index *job_index_create(const struct texts *paths);
void job_index_destroy(struct job_index *index);

/* True if any file came or went. Earlier pointers to jobs are then void. */
bool job_index_update(struct job_index *index);

/* In no order. */
struct indexed_job *const *job_index_jobs(const struct job_index *index, size_t *count);

/* NULL if it has no file. */
struct indexed_job *job_index_find(const struct job_index *index, uint64_t id);

/* Looks at the times of all the job's files. */
void job_index_check(struct indexed_job *job);

#endif
