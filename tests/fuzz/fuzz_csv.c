#include "tests/fuzz/fuzz.h"

#include "replay/source/csv/csv.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct dataset *dataset = fuzz_dataset();
    struct input file = {.path = text_copy(fuzz_file(data, size)), .named = true};
    struct error error = {0};
    if (!csv_load(dataset, &file, 1, ORIGIN_CSV, &error) && !strstr(error.text, file.path))
        abort();
    free(file.path);
    fuzz_replay(dataset);
    return 0;
}
