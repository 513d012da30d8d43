#include "order/state/ranking.h"

#include <criterion/criterion.h>

#define LIST(...)                                                       \
    ((struct state_list){.items = (struct state_change[]){__VA_ARGS__}, \
                         .count = ARRAY_SIZE(((struct state_change[]){__VA_ARGS__}))})

static struct state_change global(const char *name, enum state_weight weight, uint64_t digest)
{
    return (struct state_change){"global", (char *)name, NULL, weight, digest};
}

static struct state_change unnamed(const char *name, uint64_t offset)
{
    return (struct state_change){"global", (char *)name, NULL, STATE_UNNAMED, 0, offset};
}

/* In `expected`, a bar follows the leads. */
static void expect_ranking(struct state_list changed, const struct state_list *harmless,
                           size_t harmless_count, const char *expected)
{
    struct state_list suspects = {0};
    AUTO_BUFFER names = {0};
    size_t leads = state_rank(&changed, harmless, harmless_count, &suspects);
    for (size_t i = 0; i < suspects.count; i++)
        buffer_format(&names, "%s%s%s", i > 0 ? " " : "", i == leads ? "| " : "",
                      suspects.items[i].name);
    cr_expect_str_eq(buffer_text(&names), expected, "got \"%s\"", buffer_text(&names));
    state_list_release(&suspects);
}

Test(state_ranking, the_suites_own_state_comes_first)
{
    expect_ranking(LIST(global("offset", STATE_UNNAMED, 0), global("library", STATE_IN_LIBRARY, 0),
                        global("own", STATE_DIRECT, 0), global("own", STATE_DIRECT, 0)),
                   NULL, 0, "own library offset");
}

Test(state_ranking, no_change_is_cut_off)
{
    expect_ranking(LIST(global("a", STATE_DIRECT, 0), global("b", STATE_DIRECT, 0),
                        global("c", STATE_DIRECT, 0), global("d", STATE_DIRECT, 0),
                        global("e", STATE_DIRECT, 0), global("f", STATE_DIRECT, 0)),
                   NULL, 0, "a b c d e f");
    expect_ranking(LIST(global("a", STATE_INCIDENTAL, 0), global("b", STATE_INCIDENTAL, 0),
                        global("c", STATE_INCIDENTAL, 0), global("d", STATE_UNNAMED, 0)),
                   NULL, 0, "d a b c");
}

Test(state_ranking, what_most_harmless_tests_change_is_no_lead)
{
    const struct state_list harmless[] = {
        LIST(global("counter", STATE_DIRECT, 1), global("clock", STATE_DIRECT, 1)),
        LIST(global("counter", STATE_DIRECT, 1), global("clock", STATE_DIRECT, 2)),
        LIST(global("rare", STATE_DIRECT, 1)),
    };
    expect_ranking(LIST(global("counter", STATE_DIRECT, 1), global("clock", STATE_DIRECT, 3),
                        global("rare", STATE_DIRECT, 1), global("leak", STATE_UNNAMED, 1)),
                   harmless, ARRAY_SIZE(harmless), "leak rare | counter clock");
}

Test(state_ranking, a_value_that_no_harmless_test_leaves_is_kept)
{
    const struct state_list harmless[] = {LIST(global("level", STATE_DIRECT, 2)),
                                          LIST(global("level", STATE_DIRECT, 2))};
    expect_ranking(LIST(global("level", STATE_DIRECT, 3)), harmless, 2, "level");
    expect_ranking(LIST(global("level", STATE_DIRECT, 2)), harmless, 2, "| level");
}

Test(state_ranking, what_a_library_does_for_the_victim_too_comes_last)
{
    struct state_list changed =
        LIST(global("pool", STATE_IN_LIBRARY, 1), global("mode", STATE_UNNAMED, 1),
             global("own", STATE_DIRECT, 1));
    state_discount(&changed,
                   &LIST(global("pool", STATE_IN_LIBRARY, 1), global("mode", STATE_UNNAMED, 2),
                         global("own", STATE_DIRECT, 1)));
    expect_ranking(changed, NULL, 0, "own mode pool");
}

Test(state_ranking, neighbours_without_symbols_are_one_line)
{
    expect_ranking(LIST(unnamed("a+0x100", 0x100), unnamed("a+0x108", 0x108),
                        unnamed("a+0x200", 0x200), unnamed("b+0x104", 0x104)),
                   NULL, 0, "a+0x100 a+0x200 b+0x104");
}

Test(state_ranking, a_name_cannot_steer_the_terminal)
{
    AUTO_BUFFER line = {0};
    state_change_describe(&(struct state_change){"environment", "A\aB", "gone"}, &line);
    cr_assert_str_eq(line.data, "environment variable A\\x07B (gone)");
}
