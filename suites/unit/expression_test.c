#include "plan/expression.h"

#include "base/macro.h"

#include <criterion/criterion.h>
#include <string.h>

static bool is_yes(const void *context, const char *word)
{
    (void)context;
    return strncmp(word, "yes", strlen("yes")) == 0;
}

Test(expression, not_binds_most_tightly_and_or_least)
{
    static const char *const holding[] = {"",
                                          "yes[a-1]",
                                          "not no",
                                          "not not yes",
                                          "yes or yes and no",
                                          "not yes or yes",
                                          "not(no)and(yes)",
                                          "not nothing"};
    static const char *const failing[] = {"no", "(yes or yes) and no", "not (no or yes)",
                                          "not no and no"};
    for (size_t i = 0; i < ARRAY_SIZE(holding); i++)
        cr_expect(expression_is_valid(holding[i]) && expression_holds(holding[i], is_yes, NULL),
                  "%s", holding[i]);
    for (size_t i = 0; i < ARRAY_SIZE(failing); i++)
        cr_expect(expression_is_valid(failing[i]) && !expression_holds(failing[i], is_yes, NULL),
                  "%s", failing[i]);
}

Test(expression, refuses_what_is_not_one)
{
    static const char *const texts[] = {"a b", "a and", "or a", "(a",
                                        "a)",  "()",    "not",  "a and or b"};
    static char deep[100000];
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        cr_expect_not(expression_is_valid(texts[i]), "%s", texts[i]);
    cr_expect_not(expression_is_valid(memset(deep, '(', sizeof deep - 1)));
}
