/* Undoes gzip, zstd and UTF-16 as bytes are read. Decoders stack; NULL is the file itself. */
#ifndef EARVIZ_DECODER_H
#define EARVIZ_DECODER_H

#include <stdbool.h>
#include <sys/types.h>

struct decoder;

/* If the first bytes that *decoder gave need decoding, stacks a decoder on it that starts with them. */
bool decoder_push(struct decoder **decoder, const char *bytes, size_t size);
void decoder_destroy(struct decoder *decoder);

enum { DECODER_LEAST_ROOM = 16 };

/* As read, for a `size` of at least DECODER_LEAST_ROOM. On failure *cause says why. */
ssize_t decoder_read(struct decoder *decoder, int descriptor, char *bytes, size_t size, const char **cause);

/* At the end, whether the data stopped where they must not. */
bool decoder_is_cut(const struct decoder *decoder);

#endif
