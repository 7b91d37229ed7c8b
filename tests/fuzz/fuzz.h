/* What the libFuzzer targets share. */
#ifndef EARVIZ_FUZZ_H
#define EARVIZ_FUZZ_H

#include "replay/model/dataset.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file in memory that holds the input, until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);

/* A dataset that selects everything. */
struct dataset *fuzz_dataset(void);

/* Reads all that the dataset holds, aborts if the model breaks a promise, and destroys the dataset. */
void fuzz_replay(struct dataset *dataset);

#endif
