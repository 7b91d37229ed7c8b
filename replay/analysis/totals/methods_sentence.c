#include "replay/analysis/totals/methods_sentence.h"

#include "replay/analysis/ledger/energy.h"
#include "replay/base/text.h"

#include <math.h>

static const struct {
    const char *amount, *verb;
} wording[] = {
    [QUALITY_MEASURED] = {"", "as measured by"},
    [QUALITY_SHARE] = {"about ", "a modelled share of what was measured by"},
    [QUALITY_SHARED_NODE] = {"at most ", "a figure for shared nodes, measured by"},
    [QUALITY_ESTIMATED] = {"about ", "an estimate from the records of"},
    [QUALITY_LOWER_BOUND] = {"at least ", "according to the records of"},
};

struct phrase mass_phrase(double grams)
{
    static const char *const units[] = {"g", "kg", "t"};
    int thousands = grams >= 999500 ? 2 : grams >= 999.5;
    return quantity_si(grams / pow(1000, thousands), units[thousands]);
}

static void put_subject(struct buffer *text, const struct facts *row)
{
    double jobs = facts_number(row, KEY_JOBS);
    bool is_part = facts_find(row, KEY_SELECTION) || facts_find(row, KEY_APP) || facts_find(row, KEY_NODE) ||
                   facts_find(row, KEY_MONTH);
    buffer_put(text, is_part ? "This part of the " : "The ");
    if (jobs > 1)
        buffer_format(text, "%.0f jobs", jobs);
    else
        buffer_put(text, facts_find(row, KEY_STEP_ID) ? "job step" : "job");
}

static void put_factors(struct buffer *text, const struct facts *row)
{
    bool has_pue = facts_find(row, KEY_PUE);
    if (has_pue)
        buffer_format(text, "; with a PUE of %s that is %s for the facility",
                      quantity_exact(facts_number(row, KEY_PUE)).text,
                      quantity_si(facts_number(row, KEY_FACILITY_ENERGY_J) / 3600, "Wh").text);
    if (facts_find(row, KEY_CO2_G))
        buffer_format(text, "%s %s of CO2 at %s g/kWh", has_pue ? ", or" : "; that is",
                      mass_phrase(facts_number(row, KEY_CO2_G)).text,
                      quantity_exact(facts_number(row, KEY_CO2_G_PER_KWH)).text);
    if (!has_pue)
        buffer_put(text, "; cooling and other overheads of the facility are not included");
}

char *methods_sentence(const struct facts *row)
{
    enum energy_quality quality = QUALITY_LOWER_BOUND;
    while (quality > QUALITY_MEASURED &&
           strcmp(energy_quality_name(quality), facts_text(row, KEY_ENERGY_QUALITY)) != 0)
        quality--;
    const char *method = facts_text(row, KEY_ENERGY_METHOD);
    const char *after_quality = strstr(method, ": ");
    double energy_j = facts_number(row, KEY_ENERGY_J);
    struct buffer text = {0};
    put_subject(&text, row);
    buffer_format(&text, " used %s%s (%s) in %s, %s EAR, the Energy Aware Runtime", wording[quality].amount,
                  quantity_si(energy_j / 3600, "Wh").text, quantity_si(energy_j, "J").text,
                  quantity_si(facts_number(row, KEY_NODE_HOURS), "node-hours").text, wording[quality].verb);
    buffer_format(&text, " (%s; the records cover %g%% of that time)",
                  after_quality ? after_quality + 2 : method,
                  round(facts_number(row, KEY_ENERGY_COVERAGE) * 1000) / 10);
    put_factors(&text, row);
    buffer_put(&text, ".");
    return buffer_take(&text);
}
