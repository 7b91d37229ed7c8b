#include "replay/source/system/topology_file.h"

#include "replay/base/os/file.h"
#include "replay/source/system/topology_yaml.h"

#include <string.h>
#include <strings.h>

enum { MAX_FILE_BYTES = 16 << 20, MAX_INCLUDE_DEPTH = 8 };

#define BLANKS " \t"

/* Keys that say nothing of links. scontrol prints most of them. */
static const char *const unused_keys[] = {"LinkSpeed", "BlockSizes", "BlockSize", "BlockIndex"};

/* Cuts the next Key=value, whose value may be quoted, off the line. */
static bool next_setting(char **line, char **key, char **value, struct error *error)
{
    *key = *line;
    char *key_end = *key + strcspn(*key, "=" BLANKS);
    char *equals = key_end + strspn(key_end, BLANKS);
    if (*equals != '=')
        return error_set(error, "'%.*s' is not Key=value", (int)MIN_OF(key_end - *key, 80), *key);
    *key_end = '\0';
    *value = equals + 1 + strspn(equals + 1, BLANKS);
    bool quoted = **value == '"';
    *value += quoted;
    char *end = *value + strcspn(*value, quoted ? "\"" : BLANKS);
    *line = *end ? end + 1 + strspn(end + 1, BLANKS) : end;
    *end = '\0';
    return (**value && !strchr(*value, '=')) || error_set(error, "%.80s= has no value", *key);
}

static bool is_unused_key(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(unused_keys); i++)
        if (strcasecmp(key, unused_keys[i]) == 0)
            return true;
    return false;
}

static bool read_settings(struct topology *topology, char *line, struct error *error)
{
    struct topology_switch added = {0};
    /* For a switch above the leaves, and for a group of blocks, scontrol lists all the nodes below it. */
    bool has_own_nodes = true;
    while (*line) {
        char *key;
        char *value;
        if (!next_setting(&line, &key, &value, error))
            return false;
        bool nodes = strcasecmp(key, "Nodes") == 0;
        bool group = strcasecmp(key, "AggregatedBlock") == 0;
        bool block = group || strcasecmp(key, "BlockName") == 0;
        if (block || strcasecmp(key, "SwitchName") == 0) {
            if (added.name && !topology_add(topology, &added, error))
                return false;
            added = (struct topology_switch){.name = value, .is_block = block};
            has_own_nodes = !group;
        } else if (strcasecmp(key, "Level") == 0) {
            has_own_nodes = strcmp(value, "0") == 0;
        } else if (is_unused_key(key)) {
            continue;
        } else if (!nodes && strcasecmp(key, "Switches") != 0) {
            return error_set(error, "the key %.80s is none of SwitchName, Switches, Nodes and LinkSpeed",
                             key);
        } else if (!added.name) {
            return error_set(error, "%s= needs a SwitchName= before it", key);
        } else if (strcmp(value, "(null)") != 0) {
            *(nodes ? &added.nodes : &added.switches) = value;
        }
        if (!has_own_nodes)
            added.nodes = NULL;
    }
    return !added.name || topology_add(topology, &added, error);
}

/* Cuts off the next line without its comment. A backslash at its end joins the following one. */
static char *next_line(char **rest, unsigned *lines_read)
{
    char *line = *rest;
    for (bool joined = true; joined && *rest; ++*lines_read) {
        char *part = strsep(rest, "\n");
        char *part_end = part + strlen(part);
        char *end = part + strcspn(part, "#");
        while (end > part && strchr(BLANKS, end[-1]))
            end--;
        joined = end > part && end[-1] == '\\' && *rest;
        if (joined)
            memset(end - 1, ' ', (size_t)(part_end - end) + 2);
        else
            *end = '\0';
    }
    return line + strspn(line, BLANKS);
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it */
static bool read_file(struct topology *topology, const char *path, unsigned depth, struct error *error)
{
    struct buffer text = {0};
    bool valid = file_read_text(path, MAX_FILE_BYTES, &text, error);
    bool yaml = valid && topology_yaml_detect(text.data);
    if (yaml && !topology_yaml_read(topology, text.data, error))
        valid = error_set(error, "%s, %s", path, error->text);
    unsigned lines_read = 0;
    for (char *rest = text.data; rest && valid && !yaml;) {
        unsigned number = lines_read + 1;
        char *line = next_line(&rest, &lines_read);
        size_t word = strcspn(line, BLANKS);
        if (word != strlen("Include") || strncasecmp(line, "Include", word) != 0) {
            valid = read_settings(topology, line, error);
        } else if (depth == MAX_INCLUDE_DEPTH) {
            valid = error_set(error, "Include nests deeper than %d files", MAX_INCLUDE_DEPTH);
        } else {
            const char *name = line + word + strspn(line + word, BLANKS);
            char *other =
                text_format("%.*s%s", *name == '/' ? 0 : (int)(file_base_name(path) - path), path, name);
            valid = read_file(topology, other, depth + 1, error);
            free(other);
        }
        if (!valid)
            error_format(error, "%s, line %u: %s", path, number, error->text);
    }
    free(text.data);
    return valid;
}

struct topology *topology_read(const char *path, struct error *error)
{
    struct topology *topology = topology_create(path);
    if (read_file(topology, path, 0, error) &&
        (topology_has_nodes(topology) ||
         error_set(error,
                   "%s names no nodes; expected Slurm's topology.conf, with lines such as "
                   "SwitchName=s1 Nodes=cn[01-16], or a topology.yaml with a tree or blocks",
                   path)))
        return topology;
    topology_destroy(topology);
    return NULL;
}
