#include "replay/source/database/database_source.h"

#include "replay/source/database/database.h"
#include "replay/source/database/records.h"
#include "replay/source/database/schema.h"

static enum source_status load_jobs(const struct missing_jobs *missing, struct error *error)
{
    struct database *database;
    enum source_status status = database_open(missing->request, &database, error);
    if (status != SOURCE_READY)
        return status;
    reporter_say(missing->request->reporter, REPORT_NOTE, "looking in %s, %s", database_server(database),
                 database->description);
    bool done = records_load(database, missing->dataset, missing->specs.items, missing->specs.count, error);
    if (!done)
        dataset_drop(missing->dataset, database->login->driver->origin);
    size_t found = 0;
    while (found < missing->specs.count && dataset_has(missing->dataset, &missing->specs.items[found]))
        found++;
    if (done && found < missing->specs.count)
        buffer_format(missing->advice,
                      "\n%s has nothing for this selection; a job that has just started "
                      "may not be there yet, and sites delete old ones",
                      database_server(database));
    database_close(database);
    return done ? SOURCE_READY : SOURCE_BROKE;
}

static bool check_source(const struct source_request *request, struct buffer *text)
{
    struct database *database;
    struct error error;
    enum source_status status = database_open(request, &database, &error);
    if (status == SOURCE_READY) {
        buffer_format(text, "%s, %s\n", database_server(database), database->description);
        schema_describe(database, text);
    } else {
        buffer_format(text, "%s\n%s", error.text,
                      status == SOURCE_ABSENT
                          ? "Only jobs without a timeline need it, and eacct serves those too."
                          : "Correct --db or EARVIZ_DB, or ask the site for a login that may read it.");
    }
    database_close(database);
    return status == SOURCE_READY;
}

const struct source database_source = {"database", load_jobs, check_source};
