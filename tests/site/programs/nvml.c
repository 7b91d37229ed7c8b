/*
 * A stand-in for NVIDIA's management library, which shows eard the simulated meter's GPUs. It has the types
 * that EAR assumes when it is built without NVIDIA's header. The clocks are fixed, and setters do nothing.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define SUCCESS 0
#define NOT_SUPPORTED 3
#define ENABLED 0
#define AMPERE 7
#define CLOCK_MHZ 1400
#define LIMIT_MW 400000

struct utilization {
    int memory_percent;
    int gpu_percent;
};

struct reading {
    unsigned power_w;
    int used_percent;
};

/* The meter writes a line for each GPU. */
static bool read_gpu(int gpu, struct reading *reading)
{
    FILE *file = fopen("/sys/cray/pm_counters/gpus", "re");
    char line[64] = "", *rest = NULL;
    bool found = file != NULL;

    for (int i = 0; found && i <= gpu; i++)
        found = fgets(line, sizeof line, file) != NULL;
    if (file)
        fclose(file);
    reading->power_w = (unsigned)strtoul(line, &rest, 10);
    reading->used_percent = (int)strtol(rest, NULL, 10);
    return found;
}

/* Nothing but dlsym finds these, so they have no header. NVML's interface decides their parameters. */
/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* A function whose last argument is set to a constant. */
#define ANSWER(name, value, ...)            \
    int name(__VA_ARGS__, unsigned *answer) \
    {                                       \
        *answer = (value);                  \
        return SUCCESS;                     \
    }

/* A function that reads none of its arguments. */
#define STATUS(name, status) \
    int name(void)           \
    {                        \
        return (status);     \
    }

ANSWER(nvmlDeviceGetArchitecture, AMPERE, int gpu)
ANSWER(nvmlDeviceGetClock, CLOCK_MHZ, int gpu, int type, int id)
ANSWER(nvmlDeviceGetClockInfo, CLOCK_MHZ, int gpu, int type)
ANSWER(nvmlDeviceGetDefaultApplicationsClock, CLOCK_MHZ, int gpu, int type)
ANSWER(nvmlDeviceGetHandleByIndex_v2, index, unsigned index)
ANSWER(nvmlDeviceGetPowerManagementDefaultLimit, LIMIT_MW, int gpu)
ANSWER(nvmlDeviceGetPowerManagementLimit, LIMIT_MW, int gpu)
ANSWER(nvmlDeviceGetPowerManagementMode, ENABLED, int gpu)
ANSWER(nvmlDeviceGetTemperature, 50, int gpu, int sensor)

STATUS(nvmlInit_v2, SUCCESS)
STATUS(nvmlDeviceResetApplicationsClocks, SUCCESS)
STATUS(nvmlDeviceResetGpuLockedClocks, SUCCESS)
STATUS(nvmlDeviceSetApplicationsClocks, SUCCESS)
STATUS(nvmlDeviceSetGpuLockedClocks, SUCCESS)
STATUS(nvmlDeviceSetPowerManagementLimit, SUCCESS)
STATUS(nvmlGpmMetricsGet, NOT_SUPPORTED)
STATUS(nvmlGpmQueryDeviceSupport, NOT_SUPPORTED)
STATUS(nvmlGpmSampleAlloc, NOT_SUPPORTED)
STATUS(nvmlGpmSampleFree, NOT_SUPPORTED)
STATUS(nvmlGpmSampleGet, NOT_SUPPORTED)

const char *nvmlErrorString(int status)
{
    return status == SUCCESS ? "success" : "not supported";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    struct reading reading;

    *count = 0;
    while (read_gpu((int)*count, &reading))
        ++*count;
    return SUCCESS;
}

int nvmlDeviceGetSerial(int gpu, char *serial, unsigned size)
{
    snprintf(serial, size, "%d", 1000 + gpu);
    return SUCCESS;
}

int nvmlDeviceGetPowerUsage(int gpu, unsigned *power_mw)
{
    struct reading reading;
    bool found = read_gpu(gpu, &reading);

    *power_mw = reading.power_w * 1000;
    return found ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetUtilizationRates(int gpu, struct utilization *utilization)
{
    struct reading reading;
    bool found = read_gpu(gpu, &reading);

    *utilization = (struct utilization){reading.used_percent / 2, reading.used_percent};
    return found ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetComputeRunningProcesses(int gpu, unsigned *count, void *processes)
{
    struct reading reading;

    *count = read_gpu(gpu, &reading) && reading.used_percent > 0;
    return SUCCESS;
}

int nvmlDeviceGetPowerManagementLimitConstraints(int gpu, unsigned *lowest_mw, unsigned *highest_mw)
{
    *lowest_mw = LIMIT_MW / 4;
    *highest_mw = LIMIT_MW;
    return SUCCESS;
}

int nvmlDeviceGetSupportedMemoryClocks(int gpu, unsigned *count, unsigned *clocks_mhz)
{
    *count = 1;
    clocks_mhz[0] = CLOCK_MHZ;
    return SUCCESS;
}

int nvmlDeviceGetSupportedGraphicsClocks(int gpu, unsigned memory_mhz, unsigned *count, unsigned *clocks_mhz)
{
    return nvmlDeviceGetSupportedMemoryClocks(gpu, count, clocks_mhz);
}
/* NOLINTEND(misc-unused-parameters) */
