#include "model/declaration.h"

#include <stdlib.h>

bool verdict_rules_have_patterns(const struct verdict_rules *rules)
{
    return rules->pass_patterns.count + rules->fail_patterns.count + rules->skip_patterns.count > 0;
}

bool verdict_rules_go_beyond_skipping(const struct verdict_rules *rules)
{
    return rules->pass_status != 0 || rules->has_skip_status || rules->obstacle ||
           rules->pass_patterns.count + rules->fail_patterns.count + rules->required_files.count >
               0;
}

void verdict_rules_release(struct verdict_rules *rules)
{
    string_list_release(&rules->pass_patterns);
    string_list_release(&rules->fail_patterns);
    string_list_release(&rules->skip_patterns);
    string_list_release(&rules->required_files);
    free(rules->obstacle);
}

void declaration_release(struct declaration *declared)
{
    for (size_t i = 0; i < declared->tests.count; i++) {
        free(declared->tests.items[i].key);
        free(declared->tests.items[i].name);
        free(declared->tests.items[i].former_suite);
        string_list_release(&declared->tests.items[i].whole_arguments);
        settings_release(&declared->tests.items[i].settings);
    }
    free(declared->tests.items);
    free(declared->origin);
    free(declared->former_suite);
    free(declared->folder_id);
    string_list_release(&declared->launcher);
    string_list_release(&declared->whole.launcher);
    verdict_rules_release(&declared->whole.rules);
    free(declared->name);
    free(declared->renamed_path);
    free(declared->new_name);
    free(declared->after.items);
    free(declared->set_ups.items);
    free(declared->clean_ups.items);
    verdict_rules_release(&declared->rules);
    settings_release(&declared->settings);
}
