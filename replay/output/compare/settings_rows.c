#include "replay/output/compare/settings_rows.h"

#include "replay/output/export/csv_field.h"

#include <math.h>

static const char *const goal_names[GOAL_COUNT] = {"energy", "energy_delay", "within_slowdown"};

static const struct {
    enum key key;
    const char *deviation, *min, *max; /* NULL where the spread is not given */
} figure_keys[RUN_FIGURES] = {{KEY_DURATION_S, "duration_sd_s", "duration_min_s", "duration_max_s"},
                              {KEY_POWER_MEAN_W, "power_sd_w", NULL, NULL},
                              {KEY_ENERGY_J, "energy_sd_j", "energy_min_j", "energy_max_j"},
                              {KEY_ENERGY_DELAY_JS, "energy_delay_sd_js", NULL, NULL}};

/* Every row has every key, so an unknown number is null. */
static void add_number(struct facts *row, const char *name, double number)
{
    if (name && isfinite(number))
        facts_add_figure(row, facts_key_for(row, name), number);
    else if (name)
        facts_add_number(row, facts_key_for(row, name), NAN);
}

static void describe_setting(const struct run_comparison *comparison, const struct repeats *repeats,
                             struct facts *row)
{
    static const char *const number_names[FACTOR_COUNT] = {[FACTOR_THRESHOLD] = "policy_threshold",
                                                           [FACTOR_CLOCK] = "cpu_clock_khz",
                                                           [FACTOR_GPU_CLOCK] = "gpu_clock_khz"};
    const struct run_setting *setting = repeats->setting;
    facts_add_text(row, facts_key_for(row, "label"), repeats->label);
    facts_add_text(row, KEY_JOB_NAME, setting->name);
    facts_add_integer(row, KEY_NODES, (int64_t)setting->numbers[FACTOR_NODES]);
    facts_add_integer(row, KEY_GPUS, (int64_t)setting->numbers[FACTOR_GPUS]);
    facts_add_text(row, KEY_POLICY, setting->policy);
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        add_number(row, number_names[factor], setting->numbers[factor] > 0 ? setting->numbers[factor] : NAN);
    facts_add_integer(row, facts_key_for(row, "repeats"), (int64_t)repeats->count);
    for (enum run_figure kind = 0; kind < RUN_FIGURES; kind++) {
        add_number(row, key_table[figure_keys[kind].key].name, repeats->figures[kind].mean);
        add_number(row, figure_keys[kind].deviation, repeats->figures[kind].deviation);
        add_number(row, figure_keys[kind].min, repeats->figures[kind].min);
        add_number(row, figure_keys[kind].max, repeats->figures[kind].max);
    }
    add_number(row, "slowdown_frac", repeats_excess(repeats, comparison->fastest, RUN_TIME));
    facts_add_text(row, KEY_ENERGY_QUALITY, energy_quality_name(repeats->weakest->quality));
    facts_add_text(row, KEY_ENERGY_METHOD, repeats->weakest->method);
    facts_add_flag(row, facts_key_for(row, "ranked"), repeats->ranked);
    facts_add_flag(row, facts_key_for(row, "best_trade_off"), repeats->best_trade_off);
}

static void write_run(struct json *json, const struct compared_run *run)
{
    json_open_object(json, NULL);
    json_integer(json, "job_id", (int64_t)run->job->id);
    json_number(json, "step_id", run->step ? (double)run->step->id : NAN);
    json_rounded(json, "duration_s", run->figures[RUN_TIME], 12);
    json_rounded(json, "energy_j", run->figures[RUN_ENERGY], 12);
    json_text(json, "energy_quality",
              isnan(run->figures[RUN_ENERGY]) ? NULL : energy_quality_name(run->quality));
    if (run->set_aside)
        json_text(json, "reason", run->set_aside);
    json_close(json);
}

static void write_settings(struct json *json, const struct run_comparison *comparison)
{
    json_open_array(json, "settings");
    for (size_t i = 0; i < comparison->settings.count; i++) {
        const struct repeats *setting = &comparison->settings.items[i];
        struct facts row = {0};
        describe_setting(comparison, setting, &row);
        json_break(json, "\n  ");
        json_open_object(json, NULL);
        for (size_t at = 0; at < row.count; at++)
            fact_write_json(json, row.items[at].name, &row.items[at]);
        json_text(json, "srun_options", setting->srun_options);
        json_open_array(json, "runs");
        for (size_t at = 0; at < setting->count; at++)
            write_run(json, setting->runs[at]);
        json_close(json);
        json_close(json);
        facts_destroy(&row);
    }
    json_close(json);
}

static void write_best(struct json *json, const struct run_comparison *comparison)
{
    const struct repeats *first = comparison->settings.items;
    json_break(json, "\n ");
    json_open_object(json, "best");
    for (enum goal goal = 0; goal < GOAL_COUNT; goal++)
        json_number(json, goal_names[goal],
                    comparison->best[goal] ? (double)(comparison->best[goal] - first) : NAN);
    json_close(json);
    json_open_object(json, "within_spread");
    for (enum goal goal = 0; goal < GOAL_COUNT; goal++) {
        json_open_array(json, goal_names[goal]);
        for (size_t i = 0; i < comparison->settings.count; i++)
            if (run_comparison_is_tie(comparison, first + i, goal))
                json_integer(json, NULL, (int64_t)i);
        json_close(json);
    }
    json_close(json);
    json_integer(json, "fastest", comparison->fastest - first);
    json_number(json, "max_slowdown_pct", comparison->max_slowdown_pct);
}

void settings_rows_write_json(const struct run_comparison *comparison, const struct advice *advice,
                              FILE *stream)
{
    struct buffer text = {0};
    struct json json = {.text = &text, .stream = stream, .spaced = true};
    json_open_object(&json, NULL);
    write_settings(&json, comparison);
    write_best(&json, comparison);
    json_break(&json, "\n ");
    json_open_array(&json, "set_aside");
    for (size_t i = 0; i < comparison->runs.count; i++)
        if (comparison->runs.items[i].set_aside)
            write_run(&json, &comparison->runs.items[i]);
    json_close(&json);
    json_break(&json, "\n ");
    json_texts(&json, "cautions", &advice->doubts);
    json_break(&json, "\n ");
    json_texts(&json, "notes", &advice->notes);
    json_close(&json);
    fputc('\n', stream);
    free(text.data);
}

static void add_csv_columns(const struct run_comparison *comparison, const struct repeats *setting,
                            struct facts *row)
{
    struct buffer best = {0};
    struct buffer runs = {0};
    for (enum goal goal = 0; goal < GOAL_COUNT; goal++)
        if (comparison->best[goal] == setting)
            buffer_format(&best, "%s%s", best.size > 0 ? " " : "", goal_names[goal]);
    for (size_t i = 0; i < setting->count; i++)
        buffer_format(&runs, "%s%s", i > 0 ? " " : "", compared_run_name(setting->runs[i]).text);
    /* A spreadsheet would take the options alone for a formula. */
    char *command = text_format("srun %s", setting->srun_options);
    facts_add_text(row, facts_key_for(row, "srun_command"), command);
    free(command);
    facts_add_text(row, facts_key_for(row, "best"), best.data ? best.data : "");
    facts_add_text(row, facts_key_for(row, "run_ids"), runs.data);
    free(best.data);
    free(runs.data);
}

void settings_rows_write_csv(const struct run_comparison *comparison, const struct advice *advice,
                             FILE *stream)
{
    (void)advice;
    for (size_t i = 0; i < comparison->settings.count; i++) {
        struct facts row = {0};
        struct buffer line = {0};
        describe_setting(comparison, &comparison->settings.items[i], &row);
        add_csv_columns(comparison, &comparison->settings.items[i], &row);
        for (size_t at = 0; at < row.count && i == 0; at++)
            buffer_format(&line, "%s%c", row.items[at].name, at + 1 < row.count ? ',' : '\n');
        for (const struct fact *fact = row.items; fact < row.items + row.count; fact++) {
            if (fact->type == FACT_TEXT)
                csv_field_text(&line, fact->text);
            else if (fact->type == FACT_FLAG)
                buffer_put(&line, fact->integer ? "true" : "false");
            else if (!isnan(fact->number))
                buffer_put(&line, quantity_exact(fact->number).text);
            buffer_put(&line, fact + 1 < row.items + row.count ? "," : "\n");
        }
        fputs(line.data, stream);
        free(line.data);
        facts_destroy(&row);
    }
}
