#include "adapter/adapter.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

const struct adapter *adapter_named(const char *name)
{
    const struct adapter *const *adapter = adapters;
    while (*adapter && strcmp((*adapter)->name, name) != 0)
        adapter++;
    return *adapter;
}

const struct adapter *adapter_for_protocol(const char *protocol)
{
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++)
        if ((*adapter)->build.protocol && strcmp((*adapter)->build.protocol, protocol) == 0)
            return *adapter;
    return NULL;
}

const struct adapter *adapter_for_any_program(void)
{
    return adapter_named("plain");
}

static void take_list(struct string_list *list, struct string_list *other)
{
    string_list_release(list);
    *list = *other;
    *other = (struct string_list){0};
}

void adapter_run_whole(struct program *program)
{
    struct declaration *declared = &program->declared;
    const struct adapter *usual = program->adapter->whole;
    const struct adapter *whole =
        declared->whole.protocol || declared->origin ? declared->whole.protocol : usual;
    if (whole != program->adapter && whole != usual)
        program->found.variant = 0;
    declared->was_whole |= usual != NULL;
    program->adapter = whole ? whole : adapter_for_any_program();
    program->launch.mode = LAUNCH_BARE;
    verdict_rules_release(&declared->rules);
    declared->rules = declared->whole.rules;
    declared->whole.rules = (struct verdict_rules){0};
    if (declared->whole.launcher.count > 0)
        take_list(&declared->launcher, &declared->whole.launcher);
    for (size_t i = 0; i < declared->tests.count; i++)
        take_list(&declared->tests.items[i].settings.arguments,
                  &declared->tests.items[i].whole_arguments);
    program_forget_listing(program);
}

static bool is_flag(const char *glob, const char *argument)
{
    return glob && fnmatch(glob, argument, FNM_EXTMATCH) == 0;
}

bool adapter_takes_arguments(const struct adapter *adapter, const struct string_list *arguments,
                             size_t first)
{
    for (size_t i = first; i < arguments->count; i++) {
        bool has_value = is_flag(adapter->build.flags_with_values, arguments->items[i]) &&
                         i + 1 < arguments->count;
        AUTO_FREE char *flag = xformat(has_value ? "%s=%s" : "%s", arguments->items[i],
                                       arguments->items[i + has_value]);
        if (!is_flag(adapter->build.own_flags, flag))
            return false;
        i += has_value;
    }
    return true;
}

bool adapters_collect(const char *path)
{
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++)
        if ((*adapter)->source_suffix && text_ends_with(path, (*adapter)->source_suffix))
            return true;
    return false;
}

bool adapter_native_command(const struct job *job, struct string_list *arguments)
{
    const struct adapter *adapter = job->program->adapter;
    for (size_t i = 1; !adapter->ordering.follows_job && !job->shuffled && i < job->tests.count;
         i++)
        if (job->tests.items[i]->index <= job->tests.items[i - 1]->index)
            return false;
    if (job->rounds > 1 && adapter->ordering.shares_process && !adapter->ordering.repeats)
        return false;
    return job->program->declared.launcher.count == 0 && adapter->native_command &&
           adapter->native_command(job, arguments);
}
