/* The registry. Each test has an operator of its own, which levels below 0 keep without tests. */
#include <criterion/criterion.h>
#include <opinfo/opinfo.h>
#include <string.h>

#define REGISTER(...) opinfo_register(&OPINFO_DESCRIPTION(__VA_ARGS__))

Test(levels, the_higher_wins_in_either_order_for_each_attribute)
{
    cr_assert_null(REGISTER("rising", .level = -5, .ulps = 1, .floor = 7));
    cr_assert_null(REGISTER("rising", .level = -2, .ulps = 2));
    cr_assert_null(REGISTER("rising", .level = -3, .ulps = 3, .relative = 0.5));
    const struct opinfo *op = opinfo_find("rising");
    cr_assert(op->ulps == 2 && op->floor == 7 && op->relative == 0.5 && op->level == -2);
}

Test(levels, an_equal_level_names_both_places_and_changes_nothing)
{
    struct opinfo first = {sizeof first, "first.c", 11, "equal", -1, .ulps = 1};
    struct opinfo second = {sizeof second, "second.c", 22, "equal", -1, .ulps = 2, .floor = 3};
    cr_assert_null(opinfo_register(&first));
    const char *error = opinfo_register(&second);
    cr_assert_not_null(error);
    cr_assert_not_null(
        strstr(error, "equal: .ulps is set twice at level -1, at first.c:11 and at second.c:22"),
        "%s", error);
    cr_assert(opinfo_find("equal")->ulps == 1 && opinfo_find("equal")->floor == 0);
    cr_assert_null(REGISTER("equal", .level = -1, .floor = 3));
}

Test(levels, a_collision_below_the_winner_is_one_too)
{
    cr_assert_null(REGISTER("hidden", .level = -1, .ulps = 1));
    cr_assert_null(REGISTER("hidden", .level = -2, .ulps = 2));
    cr_assert_not_null(REGISTER("hidden", .level = -2, .ulps = 3));
}

Test(levels, a_reset_forgets_value_and_level)
{
    cr_assert_null(REGISTER("reset", .level = -1, .ulps = 1, .floor = 7));
    cr_assert_null(opinfo_reset("reset", "ulps"));
    cr_assert(opinfo_find("reset")->ulps == 0 && opinfo_find("reset")->floor == 7);
    cr_assert_null(REGISTER("reset", .level = -9, .ulps = 2));
    cr_assert_eq(opinfo_find("reset")->ulps, 2);
    cr_assert_str_eq(opinfo_reset("reset", "ulp"), "no attribute is named ulp");
    cr_assert_str_eq(opinfo_reset("absent", "ulps"), "no operator is named absent");
}

Test(levels, a_scope_restores_value_and_level)
{
    cr_assert_null(REGISTER("scoped", .level = -5, .ulps = 1));
    {
        OPINFO_SCOPED("scoped", .level = -2, .ulps = 2);
        {
            OPINFO_SCOPED("scoped", .level = -1, .floor = 3);
            cr_assert_null(opinfo_reset("scoped", "ulps"));
        }
        cr_assert(opinfo_find("scoped")->ulps == 2 && opinfo_find("scoped")->floor == 0);
    }
    cr_assert(opinfo_find("scoped")->ulps == 1 && opinfo_find("scoped")->level == -5);
    cr_assert_null(REGISTER("scoped", .level = -4, .ulps = 4));
    cr_assert_eq(opinfo_find("scoped")->ulps, 4);
}

Test(levels, an_operator_that_a_scope_made_ends_with_it)
{
    OPINFO_SCOPED("passing", .level = -1, .ulps = 1);
    cr_assert_not_null(opinfo_find("passing"));
    opinfo_end_scopes();
    cr_assert_null(opinfo_find("passing"));
}

Test(levels, descriptions_of_older_and_newer_headers)
{
    struct {
        struct opinfo known;
        void *added;
    } newer = {OPINFO_DESCRIPTION("newer", .level = -1, .ulps = 2), &newer};
    newer.known.size = sizeof newer;
    cr_assert_not_null(strstr(opinfo_register(&newer.known), "needs a newer library"));
    newer.added = NULL;
    cr_assert_null(opinfo_register(&newer.known));

    struct opinfo older = OPINFO_DESCRIPTION("older", .level = -1, .ulps = 2, .symbol = "beyond");
    older.size = offsetof(struct opinfo, symbol);
    cr_assert_null(opinfo_register(&older));
    cr_assert(opinfo_find("older")->ulps == 2 && !opinfo_find("older")->symbol);
}
