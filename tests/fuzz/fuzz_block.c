#include "tests/fuzz/fuzz.h"

#include "common/crc32c.h"
#include "replay/source/timeline/timeline.h"

/* No mutation would get past the checksums, so they are made right wherever a block seems to start. */
static void mend_checksums(uint8_t *bytes, size_t size)
{
    for (uint8_t *at = bytes; (at = memmem(at, size - (size_t)(at - bytes), BLOCK_MAGIC, BLOCK_MAGIC_BYTES));
         at++) {
        size_t left = size - (size_t)(at - bytes);
        size_t header_bytes = left < BLOCK_FIXED_BYTES ? 0 : wire_load(at + BLOCK_AT_HEADER_BYTES, 2);
        if (header_bytes < BLOCK_FIXED_BYTES || header_bytes > left)
            continue;
        size_t body_bytes =
            wire_load(at + BLOCK_AT_PACKED_BYTES, 4) + wire_load(at + BLOCK_AT_NOISE_BYTES, 4);
        if (body_bytes <= left - header_bytes)
            wire_store(at + BLOCK_AT_BODY_CRC, crc32c(0, at + header_bytes, body_bytes), 4);
        wire_store(at + BLOCK_AT_HEADER_CRC, block_header_crc(at, header_bytes), 4);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *bytes = store_copy_block(data, size);
    mend_checksums(bytes, size);
    struct dataset *dataset = fuzz_dataset();
    struct timeline_source *source = timeline_source_create(dataset, size % 2);
    struct error error;
    if (timeline_source_read(source, &(struct texts){(char *[]){(char *)fuzz_file(bytes, size)}, 1, 1},
                             &error))
        fuzz_replay(dataset);
    else
        dataset_destroy(dataset);
    timeline_source_destroy(source);
    free(bytes);
    return 0;
}
