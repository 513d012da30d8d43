#include "changes/recording.h"

#include <stdlib.h>

static struct process_uses *find_server(const struct recording *recording, uint32_t id)
{
    for (size_t i = 0; i < recording->servers.count; i++)
        if (recording->servers.items[i]->id == id)
            return recording->servers.items[i];
    return NULL;
}

/* Many a library makes a socket on import only to see whether it can. */
static void gather(const struct recording *recording, const struct process_uses *process,
                   const char *subject, struct gathered *into)
{
    bool is_test = into != &recording->start && into != &recording->ending;
    const char *doubt =
        !process->doubt && process->made_socket && is_test ? "uses a socket" : process->doubt;
    for (size_t i = 0; i < process->uses.count; i++)
        if (!recording->start_set || !use_set_has(recording->start_set, process->uses.items[i]))
            ARRAY_PUSH(&into->uses, process->uses.items[i]);
    if (doubt && !into->doubt)
        into->doubt = xformat("%s %s", subject, doubt);
}

static void gather_start(struct recording *recording, struct process_uses *process)
{
    for (; process && !process->is_of_start; process = process->parent) {
        process->is_of_start = true;
        gather(recording, process, "its suite's start", &recording->start);
        use_list_add_all(&recording->listing_uses, &process->listing_uses);
    }
}

static void gather_tests(struct recording *recording, const struct process_uses *process,
                         const struct test_list *tests)
{
    for (size_t i = 0; i < tests->count && tests->items[i]->index < recording->test_count; i++)
        for (const struct process_uses *each = process; each && !each->is_of_start;
             each = each->parent)
            gather(recording, each, each == process ? "it" : "its set-up",
                   &recording->tests[tests->items[i]->index]);
}

/* A server stays until the program is done, since one that it forked may be read after it. */
void recording_read(struct recording *recording, struct knowledge *knowledge,
                    const struct trace *trace, struct map *written)
{
    struct process_uses *server = find_server(recording, trace->process);
    struct process_uses *parent = server ? server : find_server(recording, trace->parent);
    struct process_uses process = {trace->process, parent};
    process_uses_read(&process, knowledge, trace, written);
    if (!trace->is_last) {
        ARRAY_PUSH(&recording->servers, xcalloc(1, sizeof process));
        *recording->servers.items[recording->servers.count - 1] = process;
        return;
    }
    if (trace->job->kind == JOB_LIST)
        gather_start(recording, &process);
    else if (trace->job->kind == JOB_TESTS)
        gather_tests(recording, &process, &trace->job->tests);
    else
        gather(recording, &process, "its suite's end", &recording->ending);
    process_uses_release(&process);
}

void recording_end_start(struct recording *recording, struct knowledge *knowledge,
                         const struct program *program)
{
    recording->start_set = use_set_of(&knowledge->table, &recording->start.uses);
    recording->test_count = program->listed.tests.count;
    recording->tests = xcalloc(recording->test_count, sizeof *recording->tests);
}

void gathered_release(struct gathered *gathered)
{
    use_list_release(&gathered->uses);
    free(gathered->doubt);
    *gathered = (struct gathered){0};
}

void recording_release(struct recording *recording)
{
    for (size_t i = 0; i < recording->servers.count; i++) {
        process_uses_release(recording->servers.items[i]);
        free(recording->servers.items[i]);
    }
    for (size_t i = 0; i < recording->test_count; i++)
        gathered_release(&recording->tests[i]);
    gathered_release(&recording->start);
    gathered_release(&recording->ending);
    use_list_release(&recording->listing_uses);
    free(recording->servers.items);
    free(recording->tests);
    *recording = (struct recording){0};
}
