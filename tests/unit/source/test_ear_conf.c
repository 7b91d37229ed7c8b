#include "replay/base/text.h"
#include "replay/source/ear_conf.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* An open file without a name, reached through /proc. */
struct scratch {
    FILE *file;
    char path[64];
};

static struct scratch scratch_open(void)
{
    struct scratch scratch = {.file = tmpfile()};
    assert_non_null(scratch.file);
    snprintf(scratch.path, sizeof scratch.path, "/proc/self/fd/%d", fileno(scratch.file));
    return scratch;
}

static bool read_bytes(const char *bytes, size_t size, struct ear_conf *conf, struct error *error)
{
    struct scratch scratch = scratch_open();
    assert_int_equal(write(fileno(scratch.file), bytes, size), size);
    bool done = ear_conf_read(scratch.path, conf, error);
    fclose(scratch.file);
    return done;
}

static struct ear_conf read_text(const char *text)
{
    struct ear_conf conf;
    struct error error;
    assert_true(read_bytes(text, strlen(text), &conf, &error));
    return conf;
}

TEST(a_file_from_an_editor_reads_like_a_clean_one)
{
    struct ear_conf conf = read_text("\xEF\xBB\xBF"
                                     "dbip = db1 # the server\r\n\r\n"
                                     "#DBIp=old\r\n"
                                     "\tMariaDBPort=5433\r"
                                     "DBDatabase=\r\n"
                                     "Island=0 Nodes=n[1-2] DBIP=manager\r\n"
                                     "DBCOMMANDSUSER=first\nDBCommandsUser=last");
    assert_string_equal(conf.host, "db1");
    assert_string_equal(conf.port, "5433");
    assert_null(conf.database);
    assert_string_equal(conf.commands_user, "last");
    ear_conf_destroy(&conf);
}

TEST(a_password_is_what_ear_makes_of_it)
{
    struct ear_conf conf = read_text("DBCommandsPassw=a#b c=d\n");
    assert_string_equal(conf.commands_password, "a#bc");
    ear_conf_destroy(&conf);
}

TEST(the_report_plug_ins_tell_the_kind_of_database)
{
    struct ear_conf conf = read_text("EARDBDReportPlugins=csv_ts.so:mysql.so # not psql.so\n");
    assert_true(conf.names_mysql);
    assert_false(conf.names_postgresql);
    ear_conf_destroy(&conf);
    conf = read_text("eardbdreportplugins=psql.so\nEARLReportPlugins = eard.so:earviz.so # ours\n");
    assert_true(conf.names_postgresql);
    assert_string_equal(conf.earl_plugins, "eard.so:earviz.so");
    ear_conf_destroy(&conf);
}

TEST(included_files_are_read_if_they_can_be)
{
    struct scratch inner = scratch_open();
    dprintf(fileno(inner.file), "DBIp=db2\n");
    char *text = text_format("include=/nonexistent\ninclude=%s\n", inner.path);
    struct ear_conf conf = read_text(text);
    assert_string_equal(conf.host, "db2");
    ear_conf_destroy(&conf);
    free(text);
    fclose(inner.file);
}

TEST(a_file_that_includes_itself_is_refused)
{
    struct scratch scratch = scratch_open();
    dprintf(fileno(scratch.file), "include=%s\ninclude=%s\n", scratch.path, scratch.path);
    struct ear_conf conf;
    struct error error;
    assert_false(ear_conf_read(scratch.path, &conf, &error));
    assert_non_null(strstr(error.text, "include itself"));
    ear_conf_destroy(&conf);
    fclose(scratch.file);
}

TEST(utf_16_reads_like_utf_8)
{
    static const char bytes[] = {'\xFF', '\xFE', 'D', 0, 'B', 0, 'I', 0, 'p', 0, '=', 0, 'x', 0};
    struct ear_conf conf;
    struct error error;
    assert_true(read_bytes(bytes, sizeof bytes, &conf, &error));
    assert_string_equal(conf.host, "x");
    ear_conf_destroy(&conf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_from_an_editor_reads_like_a_clean_one),
        cmocka_unit_test(a_password_is_what_ear_makes_of_it),
        cmocka_unit_test(the_report_plug_ins_tell_the_kind_of_database),
        cmocka_unit_test(included_files_are_read_if_they_can_be),
        cmocka_unit_test(a_file_that_includes_itself_is_refused),
        cmocka_unit_test(utf_16_reads_like_utf_8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
