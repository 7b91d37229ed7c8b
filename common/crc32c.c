#include "common/crc32c.h"

#include "common/wire.h"

/* Our own, because the plug-in may link nothing but zstd, whose public interface has no checksum. */

#if defined(__x86_64__)
#include <nmmintrin.h>
#define HARDWARE __attribute__((target("sse4.2")))
#define HAS_HARDWARE() __builtin_cpu_supports("sse4.2")
#define STEP_WORD(crc, word) _mm_crc32_u64((crc), (word))
#define STEP_BYTE(crc, byte) _mm_crc32_u8((uint32_t)(crc), (byte))
#elif defined(__ARM_FEATURE_CRC32)
#include <arm_acle.h>
#define HARDWARE
#define HAS_HARDWARE() true
#define STEP_WORD(crc, word) __crc32cd((uint32_t)(crc), (word))
#define STEP_BYTE(crc, byte) __crc32cb((uint32_t)(crc), (byte))
#endif

#define BIT(crc) ((crc) >> 1 ^ ((crc)&1 ? 0x82F63B78U : 0))
#define NIBBLE(n) BIT(BIT(BIT(BIT((uint32_t)(n)))))
#define FOUR(n) NIBBLE(n), NIBBLE((n) + 1), NIBBLE((n) + 2), NIBBLE((n) + 3)

uint32_t crc32c_portable(uint32_t crc, const uint8_t *bytes, size_t size)
{
    static const uint32_t table[16] = {FOUR(0), FOUR(4), FOUR(8), FOUR(12)};
    crc = ~crc;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        crc = crc >> 4 ^ table[crc & 15];
        crc = crc >> 4 ^ table[crc & 15];
    }
    return ~crc;
}

#ifdef STEP_WORD
HARDWARE static uint32_t crc32c_hardware(uint32_t start, const uint8_t *bytes, size_t size)
{
    uint64_t crc = ~start;
    for (; size >= 8; bytes += 8, size -= 8)
        crc = STEP_WORD(crc, wire_load(bytes, 8));
    for (; size > 0; bytes++, size--)
        crc = STEP_BYTE(crc, *bytes);
    return ~(uint32_t)crc;
}
#endif

uint32_t crc32c(uint32_t crc, const uint8_t *bytes, size_t size)
{
#ifdef STEP_WORD
    if (HAS_HARDWARE())
        return crc32c_hardware(crc, bytes, size);
#endif
    return crc32c_portable(crc, bytes, size);
}
