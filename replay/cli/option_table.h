/* The options, as one table for the parser and for --help-all. */
#ifndef EARVIZ_OPTION_TABLE_H
#define EARVIZ_OPTION_TABLE_H

#include "replay/cli/options.h"

struct option_row {
    const char *name;
    const char *argument; /* its name in the help; NULL for a flag; in brackets if it may be left out */
    const char *help;     /* NULL hides the option */
    /* Stores the option. `field` is the member of struct options at `offset`. */
    bool (*store)(const struct option_row *row, void *field, const char *text, struct error *error);
    size_t offset;
    const char *commands; /* that use it, between spaces; NULL for all */
    const char *heading;  /* starts a part of the help */
    unsigned least, most; /* for a number */
    unsigned shortest;    /* so many letters of the name keep meaning it, though a later option shares them */
    char letter;
    bool incumbent; /* ear-job-visualizer has it, so its abbreviations there must keep working */
    bool repeats;   /* it takes all the words that follow */
};

extern const struct option_row option_rows[];
extern const size_t option_row_count;

/* NULL if there is none. */
const struct command *command_find(const struct command *commands, const char *name);

#endif
