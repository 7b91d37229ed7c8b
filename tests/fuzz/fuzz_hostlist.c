#include "tests/fuzz/fuzz.h"

#include "replay/base/hostlist.h"

/* Names that were expanded, compressed and expanded again must be the same. */
static void check_round_trip(const struct texts *names)
{
    struct texts again = {0};
    struct error error;
    char *list = hostlist_compress((const char *const *)names->items, names->count);
    if (!hostlist_expand(list, &again, &error) || again.count != names->count)
        abort();
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], again.items[i]) != 0)
            abort();
    free(list);
    texts_destroy(&again);
}

/* The same text also goes to the other parsers of the command line's words. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = (char *)store_copy_block(data, size);
    struct selection selection = {0};
    struct texts names = {0};
    struct error error;
    if (hostlist_expand(text, &names, &error) && names.count < 10000)
        check_round_trip(&names);
    if (moment_parse(text, &selection.from, &error) && selection.from.ms < 0)
        abort();
    if (selection_add_jobs(&selection, text, &error) && selection.jobs.count == 0)
        abort();
    selection_destroy(&selection);
    texts_destroy(&names);
    free(text);
    return 0;
}
