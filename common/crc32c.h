/* CRC-32C (Castagnoli), the checksum of timeline blocks. Safe in signal handlers and threads. */
#ifndef EARVIZ_CRC32C_H
#define EARVIZ_CRC32C_H

#include <stddef.h>
#include <stdint.h>

/* Extends `crc`, which is 0 at the start, over more bytes. */
uint32_t crc32c(uint32_t crc, const uint8_t *bytes, size_t size);

/* The same without the processor's instruction, which crc32c uses where there is one. */
uint32_t crc32c_portable(uint32_t crc, const uint8_t *bytes, size_t size);

#endif
