#include "replay/output/paraver/paraver_marks.h"
#include "tests/unit/unit.h"

#include <inttypes.h>

struct span {
    unsigned number;
    int gpu;
    int64_t from_ms, to_ms;
};

/* Each span is a finding, the dearest first, on a node with GPUs 0 and 2. Marks read time/thread:type=value.
 */
static void check(const struct span *spans, size_t count, const char *expected)
{
    static struct lane lane;
    struct paraver_task task = {.lane = &lane, .gpus = 5, .thread_count = 3};
    struct findings findings = {0};
    struct finding_place places[4];
    for (size_t i = 0; i < count; i++) {
        places[i] = (struct finding_place){
            .lane = &lane, .gpu = spans[i].gpu, .from_ms = spans[i].from_ms, .to_ms = spans[i].to_ms};
        *ARRAY_PUSH(&findings) = (struct finding){.number = spans[i].number, .places = {&places[i], 1, 1}};
    }
    struct paraver_marks marks =
        paraver_marks_make(&(struct paraver_objects){.tasks = &task, .task_count = 1}, &findings, NULL);
    struct buffer text = {0};
    for (const struct paraver_mark *mark = marks.items; mark < marks.items + marks.count; mark++)
        buffer_format(&text, "%" PRId64 "/%u:%u=%u ", mark->time_ms, mark->thread, mark->type, mark->value);
    assert_string_equal(text.data, expected);
    free(text.data);
    free(marks.items);
    free(findings.items);
}

TEST(a_dearer_finding_covers_a_cheaper_one_only_while_it_lasts)
{
    check((struct span[]){{7, -1, 20, 30}, {3, -1, 10, 40}}, 2,
          "10/0:1003=3 10/0:1000=3 20/0:1007=7 20/0:1000=7 30/0:1007=0 30/0:1000=3 40/0:1003=0 40/0:1000=0 ");
}

TEST(places_of_one_kind_that_touch_or_overlap_are_joined)
{
    check((struct span[]){{3, -1, 10, 30}, {3, -1, 20, 40}, {3, -1, 40, 50}}, 3,
          "10/0:1003=3 10/0:1000=3 50/0:1003=0 50/0:1000=0 ");
}

TEST(a_place_of_no_length_begins_before_it_ends)
{
    check((struct span[]){{3, -1, 10, 10}}, 1, "10/0:1003=3 10/0:1000=3 10/0:1003=0 10/0:1000=0 ");
}

TEST(a_gpu_is_marked_on_its_thread_or_else_on_the_node)
{
    check((struct span[]){{3, 2, 10, 20}, {3, 1, 30, 40}}, 2,
          "10/2:1003=3 10/2:1000=3 20/2:1003=0 20/2:1000=0 30/0:1003=3 30/0:1000=3 40/0:1003=0 40/0:1000=0 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dearer_finding_covers_a_cheaper_one_only_while_it_lasts),
        cmocka_unit_test(places_of_one_kind_that_touch_or_overlap_are_joined),
        cmocka_unit_test(a_place_of_no_length_begins_before_it_ends),
        cmocka_unit_test(a_gpu_is_marked_on_its_thread_or_else_on_the_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
