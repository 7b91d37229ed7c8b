#include "replay/source/csv.h"

bool csv_load(struct dataset *dataset, const struct input *files, size_t count, enum origin origin,
              struct error *error)
{
    (void)dataset, (void)origin;
    return count == 0 || error_set(error, "%s: reading CSV is not built yet", files->path);
}
