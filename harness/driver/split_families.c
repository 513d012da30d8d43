#include "driver/split_families.h"

#include "model/family.h"

#include <stdlib.h>

void split_families_follow(const struct selection *selection, const struct event *event)
{
    if (event->kind != EVENT_SUITE_LISTED)
        return;
    AUTO_FAMILIES left_out = {0};
    for (size_t i = 0; i < event->others->count; i++) {
        const struct test *test = event->others->items[i];
        if (test->has_unsteady_id && !selection_includes(selection, test))
            families_add(&left_out, test->id);
    }
    for (size_t i = 0; left_out.count > 0 && i < event->tests->count; i++) {
        const struct test *test = event->tests->items[i];
        if (!families_have(&left_out, test->id))
            continue;
        AUTO_FREE char *family = family_of(test->id);
        AUTO_FREE char *text = xformat("only some cases of %s*] ran, and their ids may mean other "
                                       "values in each run; select them all to be sure of one",
                                       family);
        program_add_caveat(test->suite->program, text);
    }
}
