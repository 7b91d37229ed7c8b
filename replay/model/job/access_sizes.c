#include "replay/model/job/access_sizes.h"

#define BIN(direction, range, label)                                                         \
    {                                                                                        \
        "size_" direction "_" range, "darshan_tot_size_" direction "_" range "_posix", label \
    }
#define BINS(direction)                                                                                      \
    BIN(direction, "0_100", "100 B"), BIN(direction, "100_1k", "1 KiB"), BIN(direction, "1k_10k", "10 KiB"), \
        BIN(direction, "10k_100k", "100 KiB"), BIN(direction, "100k_1m", "1 MiB"),                           \
        BIN(direction, "1m_4m", "4 MiB"), BIN(direction, "4m_10m", "10 MiB"),                                \
        BIN(direction, "10m_100m", "100 MiB"), BIN(direction, "100m_1g", "1 GiB"),                           \
        BIN(direction, "1g_plus", "more")

const struct access_bin access_bins[ACCESS_BINS] = {BINS("read"), BINS("write")};
