#include "tests/unit/unit.h"

#include "replay/base/hash_table.h"
#include "replay/base/text.h"

static uint64_t setting_or_one(const char *name)
{
    uint64_t value;
    const char *text = getenv(name);
    return text && text_to_natural(text, &value) ? value : 1;
}

uint64_t unit_seed(void)
{
    return setting_or_one("EARVIZ_SEED");
}

size_t unit_rounds(size_t quick)
{
    return quick * setting_or_one("EARVIZ_EFFORT");
}

uint64_t unit_random(uint64_t *seed)
{
    return *seed = hash_number(*seed, 1);
}
