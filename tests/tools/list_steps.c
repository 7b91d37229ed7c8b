/* Prints the rows of database_steps, which no command shows whole: list-steps CONNINFO FROM_S TO_S. */
#include "replay/source/database/steps.h"

#include <stdio.h>

/* A line for each fact, and an empty one after the row. */
static void print_row(void *context, const struct facts *row)
{
    (void)context;
    for (const struct fact *fact = row->items; fact < row->items + row->count; fact++) {
        if (fact->type == FACT_TEXT)
            printf("%s text %s\n", fact->name, fact->text);
        else
            printf("%s number %.17g\n", fact->name, fact->number);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    struct error error = {0};
    bool done =
        database_steps(&(struct source_request){.database = argv[1]}, strtoll(argv[2], NULL, 10) * 1000,
                       strtoll(argv[3], NULL, 10) * 1000, print_row, NULL, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.text);
    return !done;
}
