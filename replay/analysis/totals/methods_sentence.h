/* One sentence for a paper's methods section: how much energy, what was measured, and how well. */
#ifndef EARVIZ_METHODS_SENTENCE_H
#define EARVIZ_METHODS_SENTENCE_H

#include "replay/base/quantity.h"
#include "replay/model/facts.h"

/* Of a row that has an energy. For free(). */
NEVER_NULL char *methods_sentence(const struct facts *row);

/* "850 g", "1.20 kg" or "3.40 t". */
struct phrase mass_phrase(double grams);

#endif
