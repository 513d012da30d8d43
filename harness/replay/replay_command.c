/* `harness replay`: runs and times each operator call of a graph. */
#include "base/command.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/text_file.h"
#include "driver/commands.h"
#include "model/json.h"
#include "replay/baseline.h"
#include "replay/plan.h"
#include "replay/pytorch.h"
#include "replay/report.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_GRAPH_BYTES = 64 << 20,
    MOST_BASELINE_BYTES = 1 << 30
};

struct invocation {
    const struct options *options;
    struct pytorch pytorch;
    struct replay replay;
    json_t *baseline;
    char *folder; /* Holds a copy of the graph, and what operators leave for later ones. */
    struct terminal terminal;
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
            !text_parse_count(size + length + 1, 0, UINT_MAX, &value))
            return error_set(error, "--size takes a name and a whole number, as in s0=8, not '%s'",
                             size);
        string_list_format(words, "size=%.*s=%u", (int)length, size, value);
    }
    return true;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat first, second;
    return other && stat(path, &first) == 0 && stat(other, &second) == 0 &&
           S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool check_usage(struct invocation *self, struct error *error)
{
    const struct selection *selection = &self->options->selection;
    if (self->options->operands.count != 1)
        return error_set(error, "replay takes one file of graphs; see `harness replay --help`");
    self->replay.path = self->options->operands.items[0];
    if (self->options->emit &&
        (self->options->reports.json || self->options->reports.html || self->options->baseline ||
         selection->filters.count + selection->excludes.count + selection->exact.count > 0))
        return error_set(error, "--emit only prints a script, so it goes with no report, baseline "
                                "or filter");
    if (is_same_file(self->replay.path, self->options->reports.json) ||
        is_same_file(self->replay.path, self->options->reports.html))
        return error_set(error, "a report would replace the graph %s", self->replay.path);
    return reports_check(&self->options->reports, error);
}

static bool read_baseline(struct invocation *self, struct error *error)
{
    AUTO_BUFFER text = {0};
    if (!self->options->baseline)
        return true;
    if (!text_file_read(self->options->baseline, MOST_BASELINE_BYTES, &text, error))
        return false;
    self->baseline = replay_baseline_parse(&text, self->options->baseline, error);
    return self->baseline != NULL;
}

static bool starts_like_zip(const struct buffer *bytes)
{
    return text_starts_with(buffer_text(bytes), "PK\3\4");
}

static bool is_archive_on_disk(const char *path)
{
    struct stat status;
    AUTO_BUFFER start = {0};
    if (strcmp(path, "-") == 0 || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return false;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return file_read_range(fd, 0, strlen("PK34"), &start) > 0 && starts_like_zip(&start);
}

/* Python reads a copy, because the graph may come from a pipe. An archive's weights may be huge. */
static bool hand_over_graph(struct invocation *self, struct error *error)
{
    const char *path = self->replay.path;
    if (!(self->folder = file_make_temporary_folder()))
        return error_set_errno(error, "cannot make a temporary folder in %s",
                               file_temporary_folder());
    AUTO_FREE char *archive = path_join(self->folder, "archive"),
                   *text = path_join(self->folder, "graph");
    if (is_archive_on_disk(path)) {
        AUTO_FREE char *whole = realpath(path, NULL);
        return (whole && symlink(whole, archive) == 0) ||
               error_set_errno(error, "cannot read %s", path);
    }
    CLEANUP(text_file_close) struct text_file file;
    AUTO_BUFFER graph = {0};
    bool is_read = text_file_open(&file, path, MOST_GRAPH_BYTES, error);
    for (; is_read && file.chunk.length > 0; is_read = text_file_advance(&file, error))
        buffer_add(&graph, file.chunk.data, file.chunk.length);
    return is_read && file_write(starts_like_zip(&graph) ? archive : text, &graph, error);
}

/* Returns the exit status so far. */
static int run_steps(struct invocation *self, enum replay_step_kind kind)
{
    struct program *program = self->pytorch.program;
    struct replay_plan plan = {
        .replay = &self->replay, .program = program, .terminal = &self->terminal};
    program->settings.timeout_us = self->options->settings.timeout_us > 0
                                       ? self->options->settings.timeout_us
                                       : DEFAULT_TIMEOUT_US;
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
    AUTO_STRING_LIST exact = {0};
    string_list_add(&exact, self->options->emit);
    size_t count = replay_select(&self->replay, &(struct selection){.exact = exact});
    for (size_t i = 0; i < self->replay.nodes.count; i++) {
        const struct replay_node *node = &self->replay.nodes.items[i];
        string_list_add(&names, node->name);
        if (node->is_selected) {
            buffer_format(&choices, " %u:%s", node->graph, node->name);
            chosen = node;
        }
    }
    const char *nearest = count == 0 ? text_nearest(self->options->emit, &names) : NULL;
    if (count > 1)
        error_set(error, "--emit %s could be any of%s", self->options->emit, buffer_text(&choices));
    else if (nearest)
        error_set(error, "no call is named %s; did you mean %s?", self->options->emit, nearest);
    else if (count == 0)
        error_set(error, "no call in %s is named %s", self->replay.path, self->options->emit);
    return count == 1 ? chosen : NULL;
}

static void write_text(const void *text, FILE *stream)
{
    fputs(text, stream);
}

static int emit_script(struct invocation *self)
{
    struct error error;
    const struct replay_node *node = choose_emitted(self, &error);
    if (!node)
        return command_fail(&error);
    int status = run_steps(self, STEP_EMIT);
    if (status == EXIT_RED)
        command_warn("%s: %s", node->name, node->message ? node->message : "it was not reached");
    if (status != EXIT_GREEN)
        return status;
    return reports_write("-", write_text, replay_node_text(node, "script"), EXIT_GREEN);
}

static void add_notices(struct invocation *self)
{
    AUTO_STRING_LIST devices = {0};
    json_add_strings(&devices, json_object_get(self->replay.listing, "devices"));
    for (size_t i = 0; i < devices.count; i++)
        string_list_format(&self->replay.notices,
                           "the graph is for %s, but these times are the CPU's", devices.items[i]);
    json_add_strings(&self->replay.notices, json_object_get(self->replay.listing, "notices"));
    if (self->baseline)
        replay_baseline_add_notices(&self->replay, self->baseline);
    AUTO_FREE char *fallback = launch_explain(&self->pytorch.program->launch);
    if (fallback)
        string_list_format(&self->replay.notices,
                           "Python was started anew for each call, because %s", fallback);
}

static int time_calls(struct invocation *self)
{
    struct error error;
    if (replay_select(&self->replay, &self->options->selection) == 0) {
        command_warn("no operator call of %s is selected", self->replay.path);
        return EXIT_NO_ANSWER;
    }
    if (self->baseline && !replay_baseline_match(&self->replay, self->baseline, &error))
        return command_fail(&error);
    int status = run_steps(self, STEP_TIME);
    add_notices(self);
    replay_print(&self->replay, &self->terminal);
    status = reports_write_disarmed(self->options->reports.json, SPELL_IN_JSON, replay_write_json,
                                    &self->replay, status);
    return reports_write_disarmed(self->options->reports.html, SPELL_IN_JSON, replay_write_html,
                                  &self->replay, status);
}

static int replay(struct invocation *self)
{
    struct error error;
    AUTO_STRING_LIST words = {0};
    if (!check_usage(self, &error) || !add_sizes(&self->options->sizes, &words, &error) ||
        !read_baseline(self, &error) || !hand_over_graph(self, &error))
        return command_fail(&error);
    string_list_format(&words, "folder=%s", self->folder);
    if (text_ends_with(self->replay.path, ".pt2"))
        string_list_add(&words, "named=pt2");
    string_list_format(&words, "seed=%u", self->replay.seed);
    string_list_format(&words, "threads=%u", self->options->threads);
    int status = pytorch_open(&self->pytorch, self->options, &words, self->replay.path);
    if (status != EXIT_GREEN)
        return status;
    self->terminal = terminal_open(
        self->options->emit ? stderr : reports_console_stream(&self->options->reports));
    replay_read_listing(&self->replay, self->pytorch.answer);
    return self->options->emit ? emit_script(self) : time_calls(self);
}

int replay_command(const struct options *options)
{
    struct invocation self = {options, .replay.seed = options->seed};
    int status = replay(&self);
    pytorch_close(&self.pytorch);
    if (self.folder)
        file_remove_tree(self.folder);
    free(self.folder);
    json_decref(self.baseline);
    replay_release(&self.replay);
    return status;
}
