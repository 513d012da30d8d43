#include "order/run_once.h"

#include "base/command.h"
#include "base/path.h"
#include "base/text.h"
#include "order/lab_opening.h"
#include "order/process_lab.h"

#include <stdlib.h>

/* Numbers the wanted tests as a lab of them alone would. One test given twice means two rounds. */
static struct order gather(const struct search *search, const struct test_list *wanted,
                           struct test_list *members)
{
    struct order order = {.twice = wanted->count == 2 && wanted->items[0] == wanted->items[1]};
    while (order.count < wanted->count - order.twice)
        ARRAY_PUSH(&order, SIZE_MAX);
    for (size_t i = 0; i < search->tests.count; i++) {
        size_t position = 0;
        while (position < order.count && wanted->items[position] != search->tests.items[i])
            position++;
        if (position == order.count)
            continue;
        order.items[position] = members->count;
        ARRAY_PUSH(members, search->tests.items[i]);
    }
    return order;
}

static bool can_run(struct process_lab *lab, const struct order *order)
{
    const char *obstacle = NULL;
    for (size_t i = 1; !lab->apart && i < lab->tests.count; i++)
        if (!tests_can_share(lab->tests.items[0], lab->tests.items[i]))
            obstacle = "these tests cannot share a process; with --reset, each has its own";
    if (lab->tests.count < order->count)
        obstacle = "a test can be given twice only if it is the only one";
    else if (order->twice && !lab->lab.can_repeat)
        obstacle = "this framework cannot run a test twice in one process";
    else if (!obstacle && !lab->lab.follows_any_order && !order->seed && !order_is_declared(order))
        obstacle = "this framework runs only its declared order or that of --shuffle=SEED";
    if (obstacle)
        search_fail(lab->search, "--once: %s", obstacle);
    return !obstacle;
}

static void print_steps(struct process_lab *lab, const struct trial *trial)
{
    struct findings_console *console = &lab->search->console;
    AUTO_BUFFER out = {0};
    for (size_t i = 0; i < trial->steps.count; i++) {
        struct trial_step step = trial->steps.items[i];
        const char *message = lab->records[step.test].message;
        bool has_failed = status_is_failure(step.status);
        AUTO_FREE char *status = xformat("%-8s", status_name(step.status));
        terminal_add(&console->terminal, &out, has_failed ? STYLE_BAD : STYLE_GOOD, status);
        text_add_one_line(&out, findings_console_name(console, lab->tests.items[step.test]->id));
        buffer_add_char(&out, '\n');
        if (has_failed && message)
            text_add_printable(&out, message);
        buffer_start_line(&out);
    }
    terminal_print(&console->terminal, &out);
}

int run_once(struct search *search, const struct test_list *tests, uint32_t seed)
{
    struct process_lab lab;
    struct test_list members = {0};
    AUTO_TRIALS trials = {0};
    trial_list_add(&trials, gather(search, tests, &members));
    struct trial *trial = &trials.items[0];
    process_lab_open(&lab, search, members, search->options->reset != NULL);
    trial->order.seed = lab.lab.can_shuffle ? seed : 0;
    struct intervention hiding = {0};
    for (size_t i = 0; i < search->options->hidden.count; i++)
        string_list_add_owned(&hiding.hidden, path_absolute(search->options->hidden.items[i]));
    lab.hiding = &hiding;
    if (can_run(&lab, &trial->order))
        lab.lab.run(&lab.lab, &trials);
    print_steps(&lab, trial);
    enum status last = trial_status(trial, trial->order.items[trial->order.count - 1]);
    if (last == STATUS_NOT_RUN && trial->steps.count > 0 && !lab.lab.stopped)
        search_fail(search, "the process ended before %s", tests->items[tests->count - 1]->name);
    process_lab_release(&lab);
    string_list_release(&hiding.hidden);
    int status = search_finish(search);
    return status == EXIT_GREEN && status_is_failure(last) ? EXIT_RED : status;
}
