#include "replay/output/terminal/fact_phrase.h"

#include "replay/analysis/totals/methods_sentence.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

struct phrase figure_phrase(double value, const char *unit)
{
    struct phrase phrase = {"-"};
    if (!isfinite(value))
        return phrase;
    if (strcmp(unit, "s") == 0)
        return quantity_duration(llround(fmin(value, 1e12) * 1000));
    if (strcmp(unit, "frac") == 0 || strcmp(unit, "%") == 0) {
        double percent = round(value * (*unit == 'f' ? 1000 : 10)) / 10;
        snprintf(phrase.text, sizeof phrase.text, "%.4g%%", percent);
    } else if (strcmp(unit, "J s") == 0) {
        snprintf(phrase.text, sizeof phrase.text, "%.32s s", quantity_si(value, "J").text);
    } else if (strcmp(unit, "g") == 0) {
        phrase = mass_phrase(value);
    } else {
        phrase = quantity_si(value, strcmp(unit, "h") == 0 || strcmp(unit, "GFLOPS/W") == 0 ? "" : unit);
    }
    return phrase;
}

struct phrase fact_phrase(const struct facts *facts, enum key key)
{
    const struct key_info *info = &key_table[key];
    double value = facts_number(facts, key);
    if (strcmp(info->unit, "node s") == 0)
        return figure_phrase(value / 3600 / facts_number(facts, KEY_NODE_HOURS), "frac");
    if (key == KEY_PUE || key == KEY_CO2_G_PER_KWH || key == KEY_PRICE_PER_KWH)
        return quantity_exact(value);
    struct phrase phrase = figure_phrase(value, info->unit);
    if (key == KEY_COST && value >= 0.1)
        snprintf(phrase.text, sizeof phrase.text, "%.2f", value);
    if (info->type == FACT_INTEGER && !*info->unit && !isnan(value))
        snprintf(phrase.text, sizeof phrase.text, "%.0f", value);
    return phrase;
}
