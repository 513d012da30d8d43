#include "order/finding.h"

#include <stdlib.h>

const char *finding_kind_name(enum finding_kind kind)
{
    static const char *const names[] = {"none",  "victim",       "brittle",   "self",
                                        "flaky", "always_fails", "unfinished"};
    return names[kind];
}

bool finding_kind_has_culprits(enum finding_kind kind)
{
    return kind == FINDING_VICTIM || kind == FINDING_BRITTLE || kind == FINDING_SELF;
}

const char *finding_route_name(enum finding_route route)
{
    static const char *const names[] = {"process", "outside", "import"};
    return names[route];
}

size_t finding_causes(const struct finding *finding)
{
    size_t count = 0;
    while (count < finding->state.count && finding->state.items[count].is_confirmed)
        count++;
    return count;
}

bool findings_belong_together(const struct finding *one, const struct finding *other)
{
    return one->kind == other->kind && one->route == other->route && one->culprits.count > 0 &&
           string_list_equal(&one->culprits, &other->culprits);
}

void finding_release(struct finding *finding)
{
    free(finding->test);
    string_list_release(&finding->culprits);
    state_list_release(&finding->state);
    string_list_release(&finding->state_left_out);
    free(finding->reproduce);
    free(finding->failure);
    free(finding->note);
}
