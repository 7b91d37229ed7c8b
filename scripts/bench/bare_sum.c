/*
 * bare-sum TIMELINE...   checks and unpacks every loop record, and prints the sum of all values.
 *
 * A summary must do at least this, so its time is the limit of what tuning the analysis can reach.
 */
#include "common/block_reader.h"
#include "common/vector.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct totals {
    ZSTD_DCtx *zstd;
    struct block_reader *reader;
    struct slotset slots; /* that the reader decodes: all that were other than zero so far */
    size_t slot_count;
    double sum;
    uint64_t records;
};

VECTORISED static double sum_chunk(const struct block_chunk *chunk, size_t columns)
{
    double total = 0;
    for (size_t column = 0; column < columns; column++) {
        const double *values = &chunk->values[column * COLUMN_READ_MAX].real;
        vector_real sums = {0};
        size_t row = 0;
        for (; row + VECTOR_WIDTH <= chunk->rows; row += VECTOR_WIDTH)
            sums += vector_load(values + row);
        total += vector_sum(sums);
        for (; row < chunk->rows; row++)
            total += values[row];
    }
    return total;
}

static bool add_block(struct totals *totals, const uint8_t *bytes, const struct block_header *header)
{
    struct slotset present = {{0}};
    struct slotset slots = totals->slots;
    block_add_slots(bytes, header, NULL, &present, &slots);
    if (!totals->reader || memcmp(&slots, &totals->slots, sizeof slots) != 0) {
        uint16_t list[SLOT_COUNT];
        totals->slots = slots;
        totals->slot_count = slotset_list(&slots, list);
        block_reader_destroy(totals->reader);
        totals->reader = block_reader_create(list, totals->slot_count, COLUMN_READ_MAX, BLOCK_REAL_COLUMNS);
    }
    if (!totals->reader || !block_reader_load(totals->reader, bytes, header, NULL, totals->zstd))
        return false;
    struct block_chunk chunk;
    while (block_reader_next(totals->reader, &chunk)) {
        if (chunk.rows == 0)
            return true;
        totals->sum += sum_chunk(&chunk, totals->slot_count);
        totals->records += chunk.rows;
    }
    return false;
}

static bool add_file(struct totals *totals, const char *path)
{
    FILE *file = fopen(path, "rb");
    struct stat status;
    if (!file)
        return false;
    size_t size = fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
    uint8_t *bytes = malloc(size + BLOCK_SLACK_BYTES);
    bool valid = bytes && fread(bytes, 1, size, file) == size;
    struct block_header header;
    for (size_t at = 0; valid && at < size; at += valid ? header.size : 0)
        valid = block_parse_header(bytes + at, size - at, &header) == BLOCK_OK && header.size <= size - at &&
                (header.label.kind != RECORD_LOOP || add_block(totals, bytes + at, &header));
    free(bytes);
    fclose(file);
    return valid;
}

int main(int count, char **words)
{
    struct totals totals = {.zstd = ZSTD_createDCtx()};
    int done = 1;
    while (totals.zstd && done < count && add_file(&totals, words[done]))
        done++;
    if (done < count)
        fprintf(stderr, "bare-sum: %s is unreadable or damaged\n", words[done]);
    else
        printf("%llu records, sum %.17g\n", (unsigned long long)totals.records, totals.sum);
    block_reader_destroy(totals.reader);
    ZSTD_freeDCtx(totals.zstd);
    return done < count;
}
