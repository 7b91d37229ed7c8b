/* Little-endian integers and varints, as timelines store them. */
#ifndef EARVIZ_WIRE_H
#define EARVIZ_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "earviz, like its tables of EAR's layouts, needs a little-endian machine"
#endif

static inline uint64_t wire_load(const uint8_t *at, size_t bytes)
{
    uint64_t value = 0;
    memcpy(&value, at, bytes);
    return value;
}

/* The writers return the address after what they wrote. */
static inline uint8_t *wire_store(uint8_t *at, uint64_t value, size_t bytes)
{
    memcpy(at, &value, bytes);
    return at + bytes;
}

static inline uint8_t *wire_store_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Zigzag maps 0, -1, 1, -2 ... to 0, 1, 2, 3 ... */
static inline uint64_t wire_zigzag(uint64_t value)
{
    return value << 1 ^ (0 - (value >> 63));
}

static inline uint64_t wire_unzigzag(uint64_t code)
{
    return code >> 1 ^ (0 - (code & 1));
}

/* Reads within bounds. A read past the end yields zeros or NULL and sets `failed`, which stays set. */
struct wire {
    const uint8_t *at, *end;
    bool failed;
};

static inline const uint8_t *wire_take(struct wire *wire, uint64_t bytes)
{
    if (bytes > (uint64_t)(wire->end - wire->at)) {
        wire->failed = true;
        return NULL;
    }
    wire->at += bytes;
    return wire->at - bytes;
}

static inline uint64_t wire_read(struct wire *wire, size_t bytes)
{
    bool within = bytes <= (size_t)(wire->end - wire->at);
    const uint8_t *at = wire_take(wire, bytes);
    return within ? wire_load(at, bytes) : 0;
}

static inline uint64_t wire_read_varint(struct wire *wire)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && wire->at < wire->end; shift += 7) {
        uint8_t byte = *wire->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    wire->failed = true;
    return 0;
}

#endif
