#include "tests/fuzz/fuzz.h"

#include "replay/fleet/input/fleet_input.h"

#include <string.h>

static void check_row(void *context __attribute__((unused)), const struct facts *row)
{
    const struct fact *job = facts_find(row, KEY_JOB_ID);
    if (!job || job->type != FACT_INTEGER)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file(data, size);
    rows_format *format = fleet_rows_format(path);
    if (!format)
        return 0;
    struct rows_reader reader = {.receive = check_row};
    texts_add(&reader.keys, "user");
    texts_add(&reader.keys, "nodes");
    struct error error = {0};
    if (!rows_read(&reader, path, format, &error) && !strstr(error.text, path))
        abort();
    if (!rows_check_shards(&reader, &error) && !strstr(error.text, "missing"))
        abort();
    rows_reader_destroy(&reader);
    return 0;
}
