#include "replay/source/csv.h"

#include "replay/model/ear_columns.h"

#include <stdio.h>

static void read_field(const char *field, int column, struct lane_key *key, struct record *record)
{
    uint64_t whole = strtoull(field, NULL, 10);
    if (column >= 0 && column < SLOT_COUNT && *field) {
        enum value_type type = catalogue_at((unsigned)column)->type;
        record_set(record, (unsigned)column,
                   type == TYPE_TEXT   ? (union value){.text = field}
                   : type == TYPE_REAL ? (union value){.real = strtod(field, NULL)}
                                       : (union value){.natural = whole});
    }
    key->job = column == COLUMN_JOB ? whole : key->job;
    key->step = column == COLUMN_STEP ? (uint32_t)whole : key->step;
    key->app = column == COLUMN_APP ? whole : key->app;
    key->node = column == COLUMN_NODE ? field : key->node;
    if (column == COLUMN_TIME || column == COLUMN_TIME_MS)
        record->time_ms = (int64_t)whole * (column == COLUMN_TIME ? 1000 : 1);
}

bool csv_load(struct dataset *dataset, const struct input *files, size_t count, enum origin origin,
              struct error *error)
{
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        FILE *file = fopen(files[i].path, "re");
        if (!file)
            return error_set(error, "cannot read %s", files[i].path);
        char *line = NULL;
        size_t size = 0;
        size_t width = 0;
        int columns[COLUMN_END];
        bool ours = getline(&line, &size, file) > 0 && strstr(line, "JOBID") && strstr(line, "NODENAME");
        enum record_kind kind = ours && strstr(line, "EVENT_TYPE")  ? RECORD_EVENT
                                : ours && strstr(line, "TIMESTAMP") ? RECORD_LOOP
                                                                    : RECORD_APPLICATION;
        for (char *rest = line; ours && rest && width < COLUMN_END;)
            columns[width++] = ear_column_find(strsep(&rest, ";\n"));
        while (ours && done && getline(&line, &size, file) > 0) {
            struct lane_key key = {.node = ""};
            struct record record;
            struct lane *lane;
            record_clear(&record);
            char *rest = line;
            for (size_t k = 0; k < width && rest; k++)
                read_field(strsep(&rest, ";\n"), columns[k], &key, &record);
            done = dataset_lane(dataset, &key, origin, &lane, error);
            if (done && lane)
                dataset_add(dataset, lane, kind, &record, 0);
        }
        free(line);
        fclose(file);
        dataset_flush(dataset);
    }
    return done;
}
