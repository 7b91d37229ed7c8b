/* What -o means, as far as it is the same for all outputs. */
#ifndef EARVIZ_DESTINATION_H
#define EARVIZ_DESTINATION_H

#include "replay/cli/options.h"

/* Refuses, as a usage error, a name that promises another kind of file, and "-" for several files. */
MUST_CHECK bool destination_check(const struct options *options, struct error *error);

/* Whether `output`, which may be NULL, ends in a slash or is a directory. */
bool destination_is_directory(const char *output);

/* `output` if it names a file; else `name`, in the directory `output` if there is one. For free(). */
NEVER_NULL char *destination_file(const char *output, const char *name);

#endif
