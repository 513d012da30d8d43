#include "order/findings.h"

#include <stdlib.h>
#include <string.h>

struct finding *findings_add(struct findings *findings, struct finding finding)
{
    finding.group = 0;
    for (size_t i = findings->list.count; i > 0 && finding.group == 0; i--)
        if (findings_belong_together(&findings->list.items[i - 1], &finding))
            finding.group = findings->list.items[i - 1].group;
    if (finding.group == 0)
        finding.group = ++findings->groups;
    ARRAY_PUSH(&findings->list, finding);
    return &findings->list.items[findings->list.count - 1];
}

const struct finding *findings_about(const struct findings *findings, const char *test)
{
    for (size_t i = 0; i < findings->list.count; i++)
        if (strcmp(findings->list.items[i].test, test) == 0)
            return &findings->list.items[i];
    return NULL;
}

void findings_add_note(struct findings *findings, const char *format, ...)
{
    FORMAT_ARGUMENTS(format);
    if (!string_list_has(&findings->notes, formatted))
        string_list_add(&findings->notes, formatted);
}

void findings_release(struct findings *findings)
{
    for (size_t i = 0; i < findings->list.count; i++)
        finding_release(&findings->list.items[i]);
    free(findings->list.items);
    suite_error_list_release(&findings->errors);
    free(findings->merged_shards.items);
    string_list_release(&findings->unreached);
    string_list_release(&findings->unconfirmed);
    string_list_release(&findings->notes);
    free(findings->unfinished);
    string_list_release(&findings->suspects);
}
