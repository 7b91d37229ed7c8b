#include "replay/analysis/compare/run_setting.h"

#include <math.h>

/* A measured clock wanders by about this share between repeats. Sweeps take larger steps. */
static const double CLOCK_NOISE = 0.025;

/* The clocks that can be asked for are multiples of this. Others are means of what a policy chose. */
static const double CLOCK_STEP_KHZ = 25000;

static double positive(double number)
{
    return number > 0 && isfinite(number) ? number : 0;
}

/* The first of the slots that the record has a value in. */
static double first_value(const struct record *record, const unsigned *slots, size_t count)
{
    double value = 0;
    for (size_t i = 0; i < count && value == 0; i++)
        value = positive(record_number(record, slots[i]));
    return value;
}

static void read_requests(const struct group *group, struct run_setting *setting)
{
    static const unsigned clocks[] = {SLOT_JOB_DEF_FREQ, SLOT_DEF_FREQ, SLOT_DAEMON_DEF_FREQ};
    const struct lane *longest = NULL;
    for (size_t i = 0; i < group->lane_count; i++) {
        const struct lane *lane = group->lanes[i];
        setting->without_earl &= !lane->under_earl;
        if (lane->applications.count > 0 &&
            (!longest || lane->under_earl > longest->under_earl ||
             (lane->under_earl == longest->under_earl &&
              lane->end_ms - lane->start_ms > longest->end_ms - longest->start_ms)))
            longest = lane;
    }
    struct record record;
    if (!longest || !lane_application(longest, 0, &record))
        return;
    setting->numbers[FACTOR_CLOCK] = first_value(&record, clocks, COUNT_OF(clocks));
    setting->numbers[FACTOR_GPU_CLOCK] = positive(record_number(&record, SLOT_JOB_DEF_GPU_FREQ));
    /* The database keeps it as a float, and srun takes two decimals. */
    setting->numbers[FACTOR_THRESHOLD] =
        round(100 * positive(record_number(&record, SLOT_POLICY_THRESHOLD))) / 100;
}

static void fall_back_on(struct run_setting *setting, enum factor factor, double measured_khz)
{
    if (setting->numbers[factor] > 0 || positive(measured_khz) == 0)
        return;
    setting->numbers[factor] = measured_khz;
    setting->measured |= 1U << factor;
}

struct run_setting run_setting_of_step(const struct step_summary *step)
{
    const struct group *group = &step->step->group;
    struct run_setting setting = {.name = group->name, .policy = group->policy, .without_earl = true};
    setting.numbers[FACTOR_NODES] = (double)group->node_count;
    setting.numbers[FACTOR_GPUS] = positive(facts_number(&step->facts, KEY_GPUS));
    read_requests(group, &setting);
    if (setting.without_earl)
        setting.policy = "";
    /* Any other policy moves the clocks, so that their means say nothing of what was asked for. */
    bool fixed = !*setting.policy || strcmp(setting.policy, "monitoring") == 0;
    if (fixed) {
        setting.numbers[FACTOR_THRESHOLD] = 0;
        fall_back_on(&setting, FACTOR_CLOCK, facts_number(&step->facts, KEY_AVG_CPUFREQ_MEAN));
    } else if (fmod(setting.numbers[FACTOR_CLOCK], CLOCK_STEP_KHZ) != 0 && !run_setting_is_turbo(&setting)) {
        setting.numbers[FACTOR_CLOCK] = 0;
    }
    /* EAR sets a limit on a GPU's clock, which a busy GPU reaches. */
    if ((fixed || group->loop_count > 0) && facts_number(&step->facts, KEY_GPU_UTIL_MAX) != 0)
        fall_back_on(&setting, FACTOR_GPU_CLOCK, facts_number(&step->facts, KEY_GPU_FREQ_MAX));
    return setting;
}

static int compare_factor(const struct run_setting *a, const struct run_setting *b, enum factor factor)
{
    if (factor == FACTOR_NAME)
        return text_compare_natural(a->name, b->name);
    if (factor != FACTOR_POLICY)
        return COMPARE(a->numbers[factor], b->numbers[factor]);
    return a->without_earl != b->without_earl ? COMPARE(a->without_earl, b->without_earl)
                                              : strcmp(a->policy, b->policy);
}

int run_setting_compare(const struct run_setting *a, const struct run_setting *b, unsigned factors)
{
    int order = 0;
    for (enum factor factor = 0; factor < FACTOR_COUNT && order == 0; factor++)
        order = factors >> factor & 1 ? compare_factor(a, b, factor) : 0;
    return order;
}

unsigned run_setting_differences(const struct run_setting *a, const struct run_setting *b)
{
    unsigned factors = 0;
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        factors |= compare_factor(a, b, factor) != 0 ? 1U << factor : 0;
    return factors;
}

static int compare_falling(const void *a, const void *b)
{
    return COMPARE(**(double *const *)b, **(double *const *)a);
}

void run_settings_align_clocks(struct run_setting *const *settings, size_t count)
{
    double **clocks = memory_zeroed(count, sizeof *clocks);
    for (enum factor factor = FACTOR_CLOCK; factor <= FACTOR_GPU_CLOCK; factor++) {
        size_t measured = 0;
        for (size_t i = 0; i < count; i++)
            if (settings[i]->measured >> factor & 1)
                clocks[measured++] = &settings[i]->numbers[factor];
        memory_sort(clocks, measured, sizeof *clocks, compare_falling);
        double highest_khz = INFINITY;
        for (size_t i = 0; i < measured; i++) {
            if (*clocks[i] < (1 - CLOCK_NOISE) * highest_khz)
                highest_khz = *clocks[i];
            *clocks[i] = 5000 * round(highest_khz / 5000);
        }
    }
    free(clocks);
}

bool run_setting_is_turbo(const struct run_setting *setting)
{
    return !(setting->measured & FACTOR_BIT(CLOCK)) && fmod(setting->numbers[FACTOR_CLOCK], 10000) == 1000;
}

static void put_clock(struct buffer *text, double khz)
{
    buffer_format(text, fmod(khz, 1e5) == 0 ? "%.1f GHz" : "%.7g GHz", khz / 1e6);
}

static void put_factor(struct buffer *text, const struct run_setting *setting, enum factor factor)
{
    double number = setting->numbers[factor];
    if (factor == FACTOR_NAME) {
        buffer_put(text, *setting->name ? setting->name : "no name");
    } else if (factor == FACTOR_NODES || factor == FACTOR_GPUS) {
        buffer_format(text, "%.0f %s%s", number, factor == FACTOR_NODES ? "node" : "GPU",
                      text_plural((uint64_t)number));
    } else if (factor == FACTOR_POLICY) {
        buffer_put(text, setting->without_earl ? "without EARL"
                         : *setting->policy    ? setting->policy
                                               : "unknown policy");
        if (setting->numbers[FACTOR_THRESHOLD] > 0)
            buffer_format(text, " %g", setting->numbers[FACTOR_THRESHOLD]);
    } else if (factor == FACTOR_CLOCK && run_setting_is_turbo(setting)) {
        buffer_put(text, "turbo");
    } else {
        buffer_put(text, factor == FACTOR_GPU_CLOCK ? "GPU " : "");
        put_clock(text, number);
    }
}

char *run_setting_label(const struct run_setting *setting, unsigned factors)
{
    /* A threshold is told with its policy. */
    if (factors & FACTOR_BIT(THRESHOLD))
        factors = (factors | FACTOR_BIT(POLICY)) & ~FACTOR_BIT(THRESHOLD);
    for (enum factor clock = FACTOR_CLOCK; clock <= FACTOR_GPU_CLOCK; clock++)
        if (setting->numbers[clock] == 0)
            factors &= ~(1U << clock);
    struct buffer text = {0};
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
        if (!(factors >> factor & 1))
            continue;
        buffer_put(&text, text.size > 0 ? ", " : "");
        put_factor(&text, setting, factor);
    }
    buffer_put(&text, text.size > 0 ? "" : "unknown clock");
    return buffer_take(&text);
}

static void put_shell_word(struct buffer *text, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
    const char *quote = word[strspn(word, plain)] ? "'" : "";
    buffer_put(text, quote);
    for (; *word; word++)
        buffer_format(text, *word == '\'' ? "'\\%c'" : "%c", *word);
    buffer_put(text, quote);
}

char *run_setting_srun_options(const struct run_setting *setting, unsigned varied)
{
    const double *numbers = setting->numbers;
    bool sets_clock = numbers[FACTOR_CLOCK] > 0 && !(setting->measured & FACTOR_BIT(CLOCK));
    bool sets_gpu_clock = numbers[FACTOR_GPU_CLOCK] > 0 && varied & FACTOR_BIT(GPU_CLOCK);
    struct buffer text = {0};
    if (varied & FACTOR_BIT(NODES))
        buffer_format(&text, "--nodes=%.0f ", numbers[FACTOR_NODES]);
    if (varied & FACTOR_BIT(GPUS) && numbers[FACTOR_GPUS] > 0)
        buffer_format(&text, "--gpus-per-node=%.0f ", ceil(numbers[FACTOR_GPUS] / numbers[FACTOR_NODES]));
    /* EAR's daemon ignores a clock or a threshold that comes without a policy. */
    if (setting->without_earl || !(*setting->policy || sets_clock || sets_gpu_clock)) {
        buffer_put(&text, setting->without_earl ? "--ear=off" : "--ear=on");
        return buffer_take(&text);
    }
    buffer_put(&text, "--ear-policy=");
    put_shell_word(&text, *setting->policy ? setting->policy : "monitoring");
    /* srun refuses a threshold above 1, which only a site can have set. */
    if (numbers[FACTOR_THRESHOLD] > 0 && numbers[FACTOR_THRESHOLD] <= 1)
        buffer_format(&text, " --ear-policy-th=%.2f", numbers[FACTOR_THRESHOLD]);
    if (sets_clock)
        buffer_format(&text, " --ear-cpufreq=%.0f", numbers[FACTOR_CLOCK]);
    if (sets_gpu_clock)
        buffer_format(&text, " --export=ALL,EAR_GPU_DEF_FREQ=%.0f", numbers[FACTOR_GPU_CLOCK]);
    return buffer_take(&text);
}
