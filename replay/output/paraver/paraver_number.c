#include "replay/output/paraver/paraver_number.h"

#define TEN(d)                                                                                \
    ((d) | 0U << 24), ((d) | 1U << 24), ((d) | 2U << 24), ((d) | 3U << 24), ((d) | 4U << 24), \
        ((d) | 5U << 24), ((d) | 6U << 24), ((d) | 7U << 24), ((d) | 8U << 24), ((d) | 9U << 24)
#define HUNDRED(d)                                                                                           \
    TEN((d) | 0U << 16), TEN((d) | 1U << 16), TEN((d) | 2U << 16), TEN((d) | 3U << 16), TEN((d) | 4U << 16), \
        TEN((d) | 5U << 16), TEN((d) | 6U << 16), TEN((d) | 7U << 16), TEN((d) | 8U << 16),                  \
        TEN((d) | 9U << 16)
#define THOUSAND(d)                                                                                     \
    HUNDRED((d) | 0U << 8), HUNDRED((d) | 1U << 8), HUNDRED((d) | 2U << 8), HUNDRED((d) | 3U << 8),     \
        HUNDRED((d) | 4U << 8), HUNDRED((d) | 5U << 8), HUNDRED((d) | 6U << 8), HUNDRED((d) | 7U << 8), \
        HUNDRED((d) | 8U << 8), HUNDRED((d) | 9U << 8)

const uint32_t paraver_four_digits[10000] = {THOUSAND(0U), THOUSAND(1U), THOUSAND(2U), THOUSAND(3U),
                                             THOUSAND(4U), THOUSAND(5U), THOUSAND(6U), THOUSAND(7U),
                                             THOUSAND(8U), THOUSAND(9U)};
