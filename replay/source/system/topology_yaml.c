#include "replay/source/system/topology_yaml.h"

#include "replay/base/memory.h"

#include <string.h>
#include <strings.h>
#include <yaml.h>

enum { MAX_NESTING = 16 };

/* The keys under which each kind of topology lists its switches or blocks. */
static const struct topology_form {
    const char *kind, *list, *name;
    bool blocks;
} forms[] = {{"tree", "switches", "switch", false}, {"block", "blocks", "block", true}};

bool topology_yaml_detect(const char *text)
{
    text += strspn(text, " \t\r\n");
    while (*text == '#') {
        text += strcspn(text, "\n");
        text += strspn(text, " \t\r\n");
    }
    return *text == '-' || *text == '%' || *text == '[';
}

static yaml_node_t *member(yaml_document_t *document, const yaml_node_t *mapping, const char *name)
{
    if (!mapping || mapping->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(document, pair->key);
        if (key->type == YAML_SCALAR_NODE && strcasecmp((const char *)key->data.scalar.value, name) == 0)
            return yaml_document_get_node(document, pair->value);
    }
    return NULL;
}

static const char *text_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

/* NULL past the end, and for what is no list. */
static yaml_node_t *item_at(yaml_document_t *document, const yaml_node_t *list, ptrdiff_t index)
{
    if (!list || list->type != YAML_SEQUENCE_NODE ||
        index >= list->data.sequence.items.top - list->data.sequence.items.start)
        return NULL;
    return yaml_document_get_node(document, list->data.sequence.items.start[index]);
}

static bool read_switch(struct topology *topology, yaml_document_t *document, const yaml_node_t *entry,
                        const struct topology_form *form, struct error *error)
{
    const yaml_node_t *nodes = member(document, entry, "nodes");
    const yaml_node_t *children = member(document, entry, "children");
    struct topology_switch added = {.name = text_of(member(document, entry, form->name)),
                                    .nodes = text_of(nodes),
                                    .switches = text_of(children),
                                    .is_block = form->blocks};
    if (!added.name)
        return error_set(error, "this entry has no key %s", form->name);
    if ((nodes && !added.nodes) || (children && !added.switches))
        return error_set(error, "nodes and children must be host lists, such as cn[01-16]");
    return topology_add(topology, &added, error);
}

static bool read_document(struct topology *topology, yaml_document_t *document, struct error *error)
{
    const yaml_node_t *root = yaml_document_get_root_node(document);
    const yaml_node_t *chosen = NULL;
    const struct topology_form *form = NULL;
    bool is_default = false;
    const yaml_node_t *entry;
    for (ptrdiff_t i = 0; !is_default && (entry = item_at(document, root, i)); i++) {
        const char *flag = text_of(member(document, entry, "cluster_default"));
        bool flagged = flag && (strcasecmp(flag, "true") == 0 || strcasecmp(flag, "yes") == 0);
        for (const struct topology_form *other = forms; other < forms + COUNT_OF(forms); other++) {
            const yaml_node_t *list = member(document, member(document, entry, other->kind), other->list);
            if (list && (flagged || !chosen)) {
                chosen = list;
                form = other;
                is_default = flagged;
            }
        }
    }
    for (ptrdiff_t i = 0; form && (entry = item_at(document, chosen, i)); i++)
        if (!read_switch(topology, document, entry, form, error))
            return error_set(error, "line %zu: %s", entry->start_mark.line + 1, error->text);
    return true;
}

static void open_parser(yaml_parser_t *parser, const char *text)
{
    if (!yaml_parser_initialize(parser))
        memory_exhausted();
    yaml_parser_set_input_string(parser, (const unsigned char *)text, strlen(text));
}

/* libyaml's time grows with the square of the depth. Bad syntax is left for the reading to report. */
static bool check_nesting(const char *text, struct error *error)
{
    yaml_parser_t parser;
    yaml_event_t event;
    int depth = 0;
    size_t line = 0;
    open_parser(&parser, text);
    for (bool ended = false; !ended && depth <= MAX_NESTING && yaml_parser_parse(&parser, &event);) {
        depth += event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT;
        depth -= event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT;
        ended = event.type == YAML_STREAM_END_EVENT;
        line = event.start_mark.line + 1;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return depth <= MAX_NESTING ||
           error_set(error, "line %zu: it nests deeper than %d levels", line, MAX_NESTING);
}

bool topology_yaml_read(struct topology *topology, const char *text, struct error *error)
{
    if (!check_nesting(text, error))
        return false;
    yaml_parser_t parser;
    yaml_document_t document;
    open_parser(&parser, text);
    bool valid = yaml_parser_load(&parser, &document);
    if (valid) {
        valid = read_document(topology, &document, error);
        yaml_document_delete(&document);
    } else {
        error_format(error, "line %zu: this is not valid YAML: %s", parser.problem_mark.line + 1,
                     parser.problem ? parser.problem : "out of memory");
    }
    yaml_parser_delete(&parser);
    return valid;
}
