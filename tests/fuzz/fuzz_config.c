#include "tests/fuzz/fuzz.h"

#include "replay/cli/config_file.h"
#include "replay/cli/config_metrics.h"

/* Every name that an accepted configuration offers must resolve. The user's own come last. */
static void resolve_last_metric(const struct config *config, enum scope scope)
{
    static const struct extras extras = {2, {"OWN", "GPU12_own"}};
    struct texts names = {0};
    struct measure measure;
    struct error error;
    config_measure_names(config, scope, &names);
    if (names.count > 0 && !config_measure(config, names.items[names.count - 1], &extras, &measure, &error))
        abort();
    texts_destroy(&names);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct config config;
    struct error error;
    if (config_load(&config, fuzz_file(data, size), NULL, &error)) {
        struct facts thresholds = {0};
        config_flatten(&config, "findings", &thresholds);
        facts_destroy(&thresholds);
        if (config_interval_rule(&config).least_ms < 0)
            abort();
        for (enum scope scope = SCOPE_NODE; scope <= SCOPE_GPU; scope++)
            resolve_last_metric(&config, scope);
        if (memmem(data, size, "loop", strlen("loop")))
            config_trace_slots(&config, NULL);
    }
    config_destroy(&config);
    return 0;
}
