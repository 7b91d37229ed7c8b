#include "replay/command/doctor/plugstack.h"

#include "replay/base/os/file.h"

#include <glob.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_BYTES = 16 << 20, MAX_FILES = 64 };

static const char BLANKS[] = " \t\r";

/* Slurm takes a relative name from the directory of the file that has it. */
static char *path_beside(const char *file, const char *name)
{
    return text_format("%.*s%s", *name == '/' ? 0 : (int)(file_base_name(file) - file), file, name);
}

/* The lines without their comments. A file that cannot be read has none. */
static struct texts read_lines(const char *path)
{
    struct buffer text = {0};
    struct texts lines = {0};
    bool readable = file_read_text(path, MAX_BYTES, &text, &(struct error){0});
    for (char *rest = text.data; readable && rest;) {
        char *line = strsep(&rest, "\n");
        texts_add(&lines, strsep(&line, "#"));
    }
    free(text.data);
    return lines;
}

static char *find_plugstack(void)
{
    const char *conf = getenv("SLURM_CONF");
    /* The second is where slurmd keeps the files that it fetches. */
    if (!conf)
        conf = access("/etc/slurm/slurm.conf", F_OK) == 0 ? "/etc/slurm/slurm.conf"
                                                          : "/run/slurm/conf/slurm.conf";
    const char *name = "plugstack.conf";
    struct texts lines = read_lines(conf);
    for (size_t i = 0; i < lines.count; i++) {
        char *rest;
        const char *key = strtok_r(lines.items[i], " \t=", &rest);
        const char *value = key ? strtok_r(NULL, " \t\r=\"", &rest) : NULL;
        if (value && strcasecmp(key, "PlugStackConfig") == 0)
            name = value;
    }
    char *path = path_beside(conf, name);
    texts_destroy(&lines);
    return path;
}

static void add_included(struct texts *files, const char *file, const char *name)
{
    char *pattern = path_beside(file, name);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        texts_add_once(files, found.gl_pathv[i]);
    globfree(&found);
    free(pattern);
}

char *plugstack_find_ear(bool *is_on)
{
    struct texts files = {0};
    *ARRAY_PUSH(&files) = find_plugstack();
    char *found = NULL;
    for (size_t file = 0; !found && file < MIN_OF(files.count, (size_t)MAX_FILES); file++) {
        struct texts lines = read_lines(files.items[file]);
        for (size_t i = 0; !found && i < lines.count; i++) {
            char *rest;
            const char *kind = strtok_r(lines.items[i], BLANKS, &rest);
            const char *name = kind ? strtok_r(NULL, BLANKS, &rest) : NULL;
            if (name && strcmp(kind, "include") == 0) {
                add_included(&files, files.items[file], name);
            } else if (name && strcmp(file_base_name(name), "earplug.so") == 0) {
                found = text_copy(files.items[file]);
                *is_on = rest && strstr(rest, "default=on");
            }
        }
        texts_destroy(&lines);
    }
    texts_destroy(&files);
    return found;
}
