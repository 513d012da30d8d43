#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/pytorch.h"
#include "cli/reports.h"
#include "model/replay_baseline.h"
#include "plan/replay_plan.h"
#include "report/replay_report.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_GRAPH_BYTES = 64 << 20,
    MOST_BASELINE_BYTES = 1 << 30,
    MOST_THREADS = 1024
};
#define DEFAULT_TIMEOUT_US (300 * SECOND_US)

static const char usage[] =
    "usage: harness replay [OPTION...] GRAPH\n"
    "Runs and times each operator of a printed PyTorch FX graph, with valid inputs. GRAPH holds\n"
    "print_readable() output, fx_graph_readable.py, fx_graph_runnable.py or a log of\n"
    "TORCH_LOGS=aot_graphs; - is standard input. It is read as data and never executed.\n";

struct invocation {
    struct selection selection;
    struct string_list sizes;
    unsigned threads;
    int64_t timeout_us;
    const char *baseline_path, *emit;
    struct reports reports;
    struct pytorch pytorch;

    struct replay replay;
    json_t *baseline;
    char *folder; /* Holds a copy of the graph, and what operators leave for later ones. */
    struct terminal terminal;
};

#define AT(field) .offset = offsetof(struct invocation, field)

static const struct option replay_options[] = {
    {"size", "NAME=N", "set a symbolic size, such as s0=8; repeats", OPTION_LIST, AT(sizes)},
    {"filter", "GLOB", "time calls whose node or operator matches; repeats", OPTION_LIST,
     AT(selection.filters)},
    {"exclude", "GLOB", "leave out calls that match; repeats", OPTION_LIST, AT(selection.excludes)},
    {"test", "NODE", "time the call with exactly this name; repeats", OPTION_LIST,
     AT(selection.exact)},
    {"seed", "N", "of the inputs (default 0)", OPTION_COUNT, AT(replay.seed), 0, UINT_MAX},
    {"threads", "N", "for each operator (default: PyTorch's own)", OPTION_COUNT, AT(threads), 1,
     MOST_THREADS},
    {"timeout", "SECONDS", "for each call's whole measurement (default 300)", OPTION_SECONDS,
     AT(timeout_us)},
    {0},
};

static const struct option output_options[] = {
    {"json", "FILE", "write JSON; - is standard output", OPTION_TEXT, AT(reports.json)},
    {"html", "FILE", "write a page with a chart", OPTION_TEXT, AT(reports.html)},
    {"baseline", "OLD.json", "show what got slower since that --json", OPTION_TEXT,
     AT(baseline_path)},
    {"emit", "NODE", "print a script for one call, and time nothing", OPTION_TEXT, AT(emit)},
    {0},
};

static bool add_sizes(const struct string_list *sizes, struct string_list *words,
                      struct error *error)
{
    for (size_t i = 0; i < sizes->count; i++) {
        const char *size = sizes->items[i];
        size_t length =
            strspn(size, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
        unsigned value;
        if (length == 0 || size[length] != '=' ||
            !parse_count(size + length + 1, 0, UINT_MAX, &value))
            return error_set(error, "--size takes a name and a whole number, as in s0=8, not '%s'",
                             size);
        string_list_add_owned(words, xformat("size=%.*s=%u", (int)length, size, value));
    }
    return true;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat first, second;
    return other && stat(path, &first) == 0 && stat(other, &second) == 0 &&
           S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool check_usage(struct invocation *self, const struct command_line *line,
                        struct error *error)
{
    const struct selection *selection = &self->selection;
    if (line->operands.count != 1)
        return error_set(error, "replay takes one file of graphs; see `harness replay --help`");
    self->replay.path = line->operands.items[0];
    if (self->emit &&
        (reports_wanted(&self->reports) || self->baseline_path ||
         selection->filters.count + selection->excludes.count + selection->exact.count > 0))
        return error_set(error, "--emit only prints a script, so it goes with no report, baseline "
                                "or filter");
    if (is_same_file(self->replay.path, self->reports.json) ||
        is_same_file(self->replay.path, self->reports.html))
        return error_set(error, "a report would replace the graph %s", self->replay.path);
    return reports_check(&self->reports, error);
}

static bool read_baseline(struct invocation *self, struct error *error)
{
    AUTO_BUFFER text = {0};
    if (!self->baseline_path)
        return true;
    if (!file_read_text(self->baseline_path, MOST_BASELINE_BYTES, &text, error))
        return false;
    self->baseline = replay_baseline_parse(&text, self->baseline_path, error);
    return self->baseline != NULL;
}

/* Python reads a copy, because the graph may come from a pipe. */
static bool copy_graph(struct invocation *self, struct error *error)
{
    AUTO_BUFFER graph = {0};
    const char *path = self->replay.path, *parent = getenv("TMPDIR");
    if (strcmp(path, "-") == 0 ? !file_read_input(MOST_GRAPH_BYTES, &graph, error)
                               : !file_read(path, MOST_GRAPH_BYTES, &graph, error))
        return false;
    parent = parent && *parent ? parent : "/tmp";
    AUTO_FREE char *folder = path_join(parent, "harness-replay-XXXXXX");
    if (!mkdtemp(folder))
        return error_set_errno(error, "cannot make a temporary folder in %s", parent);
    self->folder = path_absolute(folder);
    AUTO_FREE char *copy = path_join(self->folder, "graph");
    return file_write(copy, &graph, error);
}

static void show_progress(void *context, const struct replay_plan *plan,
                          const struct replay_node *node)
{
    AUTO_FREE char *line =
        xformat("[%zu/%zu] %s: %s", plan->started, plan->steps.count, node->name, node->op);
    terminal_set_status(context, line);
}

/* Returns the exit status so far. */
static int run_steps(struct invocation *self, enum replay_step_kind kind)
{
    struct program *program = self->pytorch.program;
    struct replay_plan plan = {.replay = &self->replay,
                               .program = program,
                               .progress = show_progress,
                               .context = &self->terminal};
    program->settings.timeout_us = self->timeout_us > 0 ? self->timeout_us : DEFAULT_TIMEOUT_US;
    replay_plan_start(&plan, kind);
    runner_run(self->pytorch.runner, &plan.source);
    replay_plan_release(&plan);
    terminal_print(&self->terminal, &(struct buffer){0});
    if (runner_signal(self->pytorch.runner))
        return EXIT_SIGNAL_BASE + runner_signal(self->pytorch.runner);
    return replay_is_green(&self->replay) ? EXIT_GREEN : EXIT_RED;
}

static const struct replay_node *choose_emitted(struct invocation *self, struct error *error)
{
    AUTO_STRING_LIST names = {0};
    AUTO_BUFFER choices = {0};
    const struct replay_node *chosen = NULL;
    string_list_add(&self->selection.exact, self->emit);
    size_t count = replay_select(&self->replay, &self->selection);
    for (size_t i = 0; i < self->replay.nodes.count; i++) {
        const struct replay_node *node = &self->replay.nodes.items[i];
        string_list_add(&names, node->name);
        if (node->is_selected) {
            buffer_format(&choices, " %u:%s", node->graph, node->name);
            chosen = node;
        }
    }
    const char *nearest = count == 0 ? text_nearest(self->emit, &names) : NULL;
    if (count > 1)
        error_set(error, "--emit %s could be any of%s", self->emit, buffer_text(&choices));
    else if (nearest)
        error_set(error, "no call is named %s; did you mean %s?", self->emit, nearest);
    else if (count == 0)
        error_set(error, "no call in %s is named %s", self->replay.path, self->emit);
    return count == 1 ? chosen : NULL;
}

static int emit_script(struct invocation *self)
{
    struct error error;
    struct new_file file;
    const struct replay_node *node = choose_emitted(self, &error);
    if (!node)
        return command_fail(&error);
    int status = run_steps(self, STEP_EMIT);
    if (status == EXIT_RED)
        command_warn("%s: %s", node->name, node->message ? node->message : "it was not reached");
    if (status != EXIT_GREEN)
        return status;
    if (!new_file_open(&file, "-", &error))
        return command_fail(&error);
    fputs(replay_node_text(node, "script"), file.stream);
    return new_file_commit(&file, &error) ? EXIT_GREEN : command_fail(&error);
}

static int write_report(const struct replay *replay, const char *path,
                        void (*write)(const struct replay *, FILE *), int status)
{
    struct new_file file;
    struct error error;
    if (!path)
        return status;
    bool opened = new_file_open(&file, path, &error);
    if (opened)
        write(replay, file.stream);
    if (opened && new_file_commit(&file, &error))
        return status;
    command_fail(&error);
    return LARGER(status, EXIT_NO_ANSWER);
}

static void add_notices(struct invocation *self)
{
    size_t i;
    json_t *device;
    json_array_foreach(json_object_get(self->replay.listing, "devices"), i, device)
    {
        string_list_add_owned(&self->replay.notices,
                              xformat("the graph is for %s, but these times are the CPU's",
                                      json_string_value(device)));
    }
    if (self->baseline)
        replay_baseline_add_notices(&self->replay, self->baseline);
    if (self->pytorch.program->fallback)
        string_list_add_owned(&self->replay.notices,
                              xformat("Python was started anew for each call, because %s",
                                      self->pytorch.program->fallback));
}

static int time_calls(struct invocation *self)
{
    struct error error;
    if (replay_select(&self->replay, &self->selection) == 0) {
        command_warn("no operator call of %s is selected", self->replay.path);
        return EXIT_NO_ANSWER;
    }
    if (self->baseline && !replay_baseline_match(&self->replay, self->baseline, &error))
        return command_fail(&error);
    int status = run_steps(self, STEP_TIME);
    add_notices(self);
    replay_print(&self->replay, &self->terminal);
    status = write_report(&self->replay, self->reports.json, replay_write_json, status);
    return write_report(&self->replay, self->reports.html, replay_write_html, status);
}

static int replay(struct invocation *self, const struct command_line *line)
{
    struct error error;
    AUTO_STRING_LIST words = {0};
    if (!check_usage(self, line, &error) || !add_sizes(&self->sizes, &words, &error) ||
        !read_baseline(self, &error) || !copy_graph(self, &error))
        return command_fail(&error);
    string_list_add_owned(&words, xformat("folder=%s", self->folder));
    string_list_add_owned(&words, xformat("seed=%u", self->replay.seed));
    string_list_add_owned(&words, xformat("threads=%u", self->threads));
    int status = pytorch_open(&self->pytorch, &words, self->replay.path);
    if (status != EXIT_GREEN)
        return status;
    self->terminal = terminal_open(self->emit ? stderr : reports_console_stream(&self->reports));
    replay_read_listing(&self->replay, self->pytorch.answer);
    return self->emit ? emit_script(self) : time_calls(self);
}

command_function replay_command;

int replay_command(int argc, char **argv)
{
    struct invocation self = {0};
    const struct option_group groups[] = {
        {"Replaying", replay_options, &self},
        {NULL, pytorch_options, &self.pytorch},
        {"Reporting", output_options, &self},
        {0},
    };
    struct command_line line = {.usage = usage, .groups = groups};
    int status;
    if (command_line_parse(&line, argc, argv, &status)) {
        string_list_add_all(&line.operands, &line.after_dashes);
        status = replay(&self, &line);
    }
    pytorch_close(&self.pytorch);
    if (self.folder)
        file_remove_tree(self.folder);
    free(self.folder);
    json_decref(self.baseline);
    replay_release(&self.replay);
    command_line_release(&line);
    return status;
}
