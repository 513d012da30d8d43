#include "order/reproduce.h"

#include "adapter/adapter.h"
#include "base/path.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_REPETITIONS = 1000
};

static void add_program_word(struct buffer *out, const char *path)
{
    AUTO_FREE char *here = path_absolute(".");
    AUTO_FREE char *relative = path[0] == '/' ? path_from(here, path) : xstrdup(path);
    AUTO_FREE char *word = xformat("%s%s", strcmp(relative, path) == 0 ? "" : "./", relative);
    text_add_shell_word(out, word);
}

/* Adds the framework's own command. A test with configured variables gets none: they may be
 * secret. */
static bool add_native(const struct process_lab *lab, const struct order *order, struct buffer *out)
{
    struct job *job = process_lab_job(lab, order);
    const char *directory = job->settings->directory;
    size_t own_variables = lab->search->workspace.rules.command_line.environment.count;
    AUTO_STRING_LIST words = {0};
    AUTO_BUFFER command = {0};
    bool is_possible =
        job->settings->environment.count == own_variables && adapter_native_command(job, &words);
    job_free(job);
    if (!is_possible)
        return false;
    if (directory) {
        buffer_add_text(&command, "(cd");
        text_add_shell_word(&command, directory);
        buffer_add_text(&command, " &&");
    } else {
        add_program_word(&command, words.items[0]);
    }
    for (size_t i = !directory; i < words.count; i++)
        text_add_shell_word(&command, words.items[i]);
    buffer_format(out, "%s%s%s", out->length > 0 ? "; " : "", command.data, directory ? ")" : "");
    return true;
}

static void add_reset(const struct search *search, struct buffer *out)
{
    if (!search->options->reset)
        return;
    buffer_add_text(out, "sh -c");
    text_add_shell_word(out, search->options->reset);
}

static bool add_all_native(const struct process_lab *lab, const struct order *order,
                           struct buffer *out)
{
    add_reset(lab->search, out);
    if (!lab->apart)
        return add_native(lab, order, out);
    for (size_t i = 0; i < order->count * (order->twice ? 2 : 1); i++)
        if (!add_native(lab, &ORDER_OF(order->items[i % order->count]), out))
            return false;
    return true;
}

static void add_operands(const struct process_lab *lab, const struct order *order,
                         struct buffer *out)
{
    AUTO_MAP added = {0};
    for (size_t i = 0; i < order->count; i++) {
        struct suite *suite = lab->tests.items[order->items[i]]->suite;
        if (!map_get(&added, suite->id))
            workspace_add_path(suite, out);
        map_put(&added, suite->id, suite);
    }
    workspace_add_suite_arguments(&lab->search->workspace, out);
}

static void add_through_harness(const struct process_lab *lab, const struct order *order,
                                const struct state_list *hidden, struct buffer *out)
{
    const struct search *search = lab->search;
    AUTO_BUFFER command = {0};
    workspace_add_command(&search->workspace, " bisect --once", &command);
    if (order->seed)
        buffer_format(&command, " --shuffle=%u", order->seed);
    for (size_t i = 0; hidden && i < hidden->count; i++) {
        AUTO_FREE char *here = path_absolute(".");
        AUTO_FREE char *path = path_from(here, hidden->items[i].put_back.items[0]);
        buffer_add_text(&command, " --hide");
        text_add_shell_word(&command, path);
    }
    if (lab->apart && (search->options->reset || order->count > 1 || order->twice)) {
        buffer_add_text(&command, " --reset");
        text_add_shell_word(&command, search->options->reset ? search->options->reset : "true");
    } else {
        add_reset(search, out);
    }
    for (size_t i = 0; i < order->count * (order->twice ? 2 : 1); i++) {
        const struct test *test = lab->tests.items[order->items[i % order->count]];
        bool needs_id = !search->console.prefix || test->suite->program->declared.origin;
        buffer_add_text(&command, " --test");
        text_add_shell_word(&command, needs_id ? test->id : test->name);
    }
    add_operands(lab, order, &command);
    buffer_format(out, "%s%s", out->length > 0 ? "; " : "", command.data);
}

/* Left to itself, a program would hang for good, or exit with whatever status the test chose. */
static bool needs_harness_to_show(const struct test_record *record)
{
    return record->last_failure == STATUS_TIMEOUT ||
           (record->last_failure == STATUS_CRASHED && record->signal == 0);
}

static bool is_intermittent(const struct conclusion *conclusion)
{
    const struct finding_evidence *evidence = &conclusion->evidence;
    return conclusion->kind != FINDING_BRITTLE && evidence->shown < evidence->runs;
}

char *reproduce_command(const struct process_lab *lab, const struct conclusion *conclusion,
                        const struct state_list *hidden)
{
    AUTO_ORDER order = {0};
    struct buffer command = {0};
    if (conclusion->kind != FINDING_BRITTLE)
        order = order_copy(&conclusion->culprits);
    ARRAY_PUSH(&order, conclusion->test);
    if (hidden || needs_harness_to_show(&lab->records[conclusion->test]) ||
        !add_all_native(lab, &order, &command)) {
        buffer_set_length(&command, 0);
        add_through_harness(lab, &order, hidden, &command);
    }
    AUTO_FREE char *once = buffer_detach(&command);
    if (is_intermittent(conclusion))
        return xformat("(for _ in $(seq %d); do %s || exit; done)", MOST_REPETITIONS, once);
    return xstrdup(once);
}
