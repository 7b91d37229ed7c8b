/* What a summary follows through time, in the units of the catalogue. */
#ifndef EARVIZ_TREND_H
#define EARVIZ_TREND_H

enum trend {
    TREND_POWER,
    TREND_FREQUENCY,
    TREND_GFLOPS,
    TREND_GBS,
    TREND_MPI,
    TREND_IO,
    TREND_GPU_UTIL,
    TREND_SET_FREQUENCY,
    TREND_TEMPERATURE,
    TREND_ACTIVITY, /* for comparing nodes only */
    TREND_COUNT
};

#endif
