#include "replay/output/live/status_json.h"

#include <inttypes.h>

enum { MOST_QUIET_NODES = 6 };

void status_json_write(struct json *json, const struct job *job, const struct job_status *status,
                       const struct latest_power *power)
{
    char *id = text_format("%" PRIu64, job->id);
    json_text(json, "id", id);
    free(id);
    json_text(json, "name", job->group.name);
    json_text(json, "user", job->group.user);
    json_text(json, "state", job_state_name(status->state));
    json_integer(json, "newest", status->newest_ms);
    json_number(json, "duration_s", (double)job->group.duration_ms / 1000);
    json_integer(json, "nodes", (int64_t)job->group.node_count);
    json_integer(json, "quiet", (int64_t)status->quiet);
    json_open_array(json, "first_quiet");
    for (size_t i = 0, count = 0; i < job->group.node_count && count < MOST_QUIET_NODES; i++) {
        if (!status->nodes[i].quiet)
            continue;
        json_open_array(json, NULL);
        json_text(json, NULL, job->nodes[i]);
        json_integer(json, NULL, status->nodes[i].last_ms);
        json_close(json);
        count++;
    }
    json_close(json);
    json_number(json, "power_w", power->power_w);
    json_text(json, "power_quality", energy_quality_name(power->quality));
}

void status_json_write_totals(struct buffer *members, const struct summary *summary)
{
    struct json *json = &(struct json){.text = members};
    json_number(json, "energy_j", facts_number(&summary->facts, KEY_ENERGY_J));
    json_text(json, "energy_quality", facts_text(&summary->facts, KEY_ENERGY_QUALITY));
    json_text(json, "energy_method", facts_text(&summary->facts, KEY_ENERGY_METHOD));
    json_number(json, "power_mean_w", facts_number(&summary->facts, KEY_POWER_MEAN_W));
    json_text(json, "judged", facts_text(&summary->facts, KEY_JUDGED));
    json_integer(json, "finding_count", (int64_t)summary->findings.count);
    struct texts titles = {0};
    json_open_array(json, "findings");
    for (size_t i = 0; i < summary->findings.count; i++)
        if (texts_add_once(&titles, summary->findings.items[i].title))
            json_text(json, NULL, summary->findings.items[i].title);
    json_close(json);
    texts_destroy(&titles);
}
