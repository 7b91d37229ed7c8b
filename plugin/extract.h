/* Copies one of EAR's structs into a record. Nothing here allocates. */
#ifndef EARVIZ_EXTRACT_H
#define EARVIZ_EXTRACT_H

#include "plugin/layout.h"

/* libear's dcgmi_lib_get_event_info: the set that holds a DCGM metric, and its position there. */
typedef int dcgm_locator(int metric, int (*place)[2]);

/* EAR's apinfo_t, of which only the start is the same in every release. It has at most 144 bytes. */
struct profiler_info {
    const char *layer;
    unsigned api;
    char rest[244];
};

/* libear's gpuprof_get_info: where the DCGM values come from. */
typedef void profiler_describer(struct profiler_info *info);

enum { EXTRACT_MAX_TEXTS = 8, EXTRACT_KNOWN_PAGES = 16 };

struct extractor {
    struct layout layout;
    dcgm_locator *locate_dcgm;                     /* NULL where the host has none */
    profiler_describer *describe_profiler;         /* likewise */
    uintptr_t readable_pages[EXTRACT_KNOWN_PAGES]; /* found so while this struct is read */
    /* The last struct's contents. */
    struct lane_key lane;
    int64_t second; /* EAR's Unix time, or 0 */
    struct record record;
    char node[TEXT_MAX_BYTES + 1];
    size_t text_count;
    char texts[EXTRACT_MAX_TEXTS][TEXT_MAX_BYTES + 1];
};

/* Fills `lane`, `second` and `record` from the struct alone, without following its pointers. */
void extract_struct(struct extractor *extractor, enum ear_struct which, const uint8_t *bytes);

/* Adds what the signature's extension holds, where the struct has one. */
void extract_extension(struct extractor *extractor, enum ear_struct which, const uint8_t *bytes);

/* EAR's whole second in milliseconds, refined by our clock's `now_ms` but never moved out of that second. */
int64_t extract_time_ms(int64_t second, int64_t now_ms);

#endif
