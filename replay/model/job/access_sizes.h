/* Darshan's ranges of access size, and the summary keys that count the POSIX accesses in each. */
#ifndef EARVIZ_ACCESS_SIZES_H
#define EARVIZ_ACCESS_SIZES_H

/* The ranges for reads come first, and then the same for writes. */
enum { ACCESS_RANGES = 10, ACCESS_DIRECTIONS = 2, ACCESS_BINS = ACCESS_DIRECTIONS * ACCESS_RANGES };

extern const struct access_bin {
    const char *counter; /* Darshan's name without its module: "size_read_0_100" */
    const char *key;     /* "darshan_tot_size_read_0_100_posix" */
    const char *label;   /* the range's upper end: "100 B" */
} access_bins[ACCESS_BINS];

#endif
