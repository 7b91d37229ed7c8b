/*
 * The source for timelines. Sealed blocks stay in their files and are decoded when a cursor reaches them;
 * tails, which may vanish at any moment, are taken into memory.
 */
#ifndef EARVIZ_TIMELINE_H
#define EARVIZ_TIMELINE_H

#include "replay/model/dataset.h"

struct timeline_source;

/*
 * With `follow`, the files are expected to grow: a cut-off end is left for the next read, and sealed blocks
 * are kept in memory, up to a bound, so that they are not read again. They take the place of their tails.
 * A file of an unwanted job is read only once, unless some name was false.
 */
struct timeline_source *timeline_source_create(struct dataset *dataset, bool follow);
void timeline_source_destroy(struct timeline_source *source);

/* From now on, sealed blocks stay on disk even with `follow`. */
void timeline_source_keep_no_blocks(struct timeline_source *source);

/*
 * Adds `paths` to the files it knows, and gives the dataset the records that they have gained since the last
 * call, each once. Damage is counted in the dataset's store.
 */
MUST_CHECK bool timeline_source_read(struct timeline_source *source, const struct texts *paths,
                                     struct error *error);

/* Goes by the name alone. */
bool timeline_names_unwanted_job(struct dataset *dataset, const char *path);

/* The first file that was found to hold another job than its name states, or NULL. */
const char *timeline_source_misnamed(const struct timeline_source *source);

/* A number that rises whenever the source changes the dataset. */
uint64_t timeline_source_changes(const struct timeline_source *source);

#endif
