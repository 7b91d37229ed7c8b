/* The parser of the command line, and its part of --help-all. */
#ifndef EARVIZ_COMMAND_LINE_H
#define EARVIZ_COMMAND_LINE_H

#include "replay/cli/options.h"

/* Destroy the options afterwards, whether or not this succeeds. */
MUST_CHECK bool options_parse(struct options *options, const struct command *commands, int argc, char **argv,
                              struct error *error);
void options_destroy(struct options *options);

/* Warns of each option that the command will ignore, and of a time that could be two. */
void options_warn(const struct options *options, struct reporter *reporter);

/* Appends the options' part of --help-all. */
void options_describe(struct buffer *text);

#endif
