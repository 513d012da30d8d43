#include "report/console.h"

#include "base/ci_log.h"
#include "base/text.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

enum {
    RECAP_LINES = 20,
    SHOWN_BYTES = 8 * 1024 /* At each end of a long text. */
};

#define RERUN_LABEL "rerun: "

static const struct {
    const char *label;
    enum style style;
} looks[STATUS_COUNT] = {
    [STATUS_PASSED] = {"PASS   ", STYLE_GOOD},     [STATUS_FAILED] = {"FAIL   ", STYLE_BAD},
    [STATUS_CRASHED] = {"CRASH  ", STYLE_BAD},     [STATUS_TIMEOUT] = {"TIMEOUT", STYLE_BAD},
    [STATUS_SKIPPED] = {"SKIP   ", STYLE_CAUTION}, [STATUS_XFAILED] = {"XFAIL  ", STYLE_CAUTION},
    [STATUS_FLAKY] = {"FLAKY  ", STYLE_CAUTION},   [STATUS_NOT_RUN] = {"NOT RUN", STYLE_CAUTION},
};

void console_open(struct console *console, FILE *stream, const struct console_options *options)
{
    *console = (struct console){.options = *options, .terminal = terminal_open(stream)};
    console->terminal.interactive &= !options->live_output;
    console->annotations.enabled = on_github_actions();
}

static void add(struct console *console, enum style style, const char *text)
{
    terminal_add(&console->terminal, &console->lines, style, text);
}

static void add_name(struct console *console, enum style style, const char *name)
{
    terminal_add_name(&console->terminal, &console->lines, style, name);
}

static void add_lines(struct console *console, const char *margin, const char *text, size_t length)
{
    for (const char *end = text + length; text < end;) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        size_t line_length = (size_t)((newline ? newline : end) - text);
        bool has_return = line_length > 0 && text[line_length - 1] == '\r';
        AUTO_FREE char *line = xstrndup(text, line_length - has_return);
        add(console, STYLE_FAINT, margin);
        size_t start = console->lines.length;
        add(console, STYLE_PLAIN, line);
        if (text_starts_with(buffer_text(&console->lines) + start, RERUN_LABEL)) {
            buffer_set_length(&console->lines, start); /* It must not pass for the real one. */
            add(console, STYLE_PLAIN, "> ");
            add(console, STYLE_PLAIN, line);
        }
        buffer_add_char(&console->lines, '\n');
        text += line_length + 1;
    }
}

static void add_block(struct console *console, const char *margin, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    if (console->options.verbose || length <= 3 * (size_t)SHOWN_BYTES) {
        add_lines(console, margin, text ? text : "", length);
        return;
    }
    add_lines(console, margin, text, SHOWN_BYTES);
    add(console, STYLE_FAINT, "  [shortened; --verbose and the reports have more]\n");
    add_lines(console, margin, text + length - SHOWN_BYTES, SHOWN_BYTES);
}

static void add_heading(struct console *console, enum style style, const char *label,
                        const char *name)
{
    add(console, style, label);
    buffer_add_char(&console->lines, ' ');
    add_name(console, style == STYLE_BAD ? STYLE_BOLD : STYLE_PLAIN, name);
}

static void remember(struct console *console, const char *label, const char *name)
{
    if (console->recap_total++ < RECAP_LINES)
        string_list_format(&console->recap, "  %s %s", label, name);
}

static void add_test_line(struct console *console, const struct result *result,
                          const struct attempt *attempt)
{
    add_heading(console, looks[result->status].style, looks[result->status].label, result->id);
    if (attempt) {
        size_t failures = 0;
        for (size_t i = 0; i < result->attempts.count; i++)
            failures += status_is_failure(result->attempts.items[i].status);
        buffer_add_text(&console->lines, " (");
        text_add_duration(&console->lines, attempt->duration_us);
        if (result->attempts.count > 1)
            buffer_format(&console->lines, ", %zu of %zu runs failed", failures,
                          result->attempts.count);
        buffer_add_char(&console->lines, ')');
    }
    buffer_add_char(&console->lines, '\n');
}

static void add_failure(struct console *console, const struct event *event,
                        const struct attempt *attempt)
{
    add_block(console, "  ", attempt->message);
    if (attempt->location && !(attempt->message && strstr(attempt->message, attempt->location)))
        add_block(console, "  at ", attempt->location);
    add_block(console, "    ", attempt->backtrace);
    if (!console->options.live_output)
        add_block(console, "  | ", attempt->output);
    if (event->test && console->options.add_rerun_command) {
        AUTO_BUFFER command = {0};
        console->options.add_rerun_command(console->options.context, event->test, &command);
        add_lines(console, "  " RERUN_LABEL, command.data, command.length); /* Never shortened. */
    }
    buffer_add_char(&console->lines, '\n');
}

static void show_test(struct console *console, const struct event *event)
{
    const struct result *result = event->result;
    const struct attempt *attempt = result_main_attempt(result);
    bool has_failed = report_needs_attention(result->status);
    if (has_failed || (console->options.verbose && result->status != STATUS_NOT_RUN))
        add_test_line(console, result, attempt);
    if (console->options.verbose && result->status != STATUS_NOT_RUN && event->test &&
        event->test->why_run) {
        add(console, STYLE_FAINT, "  ran because ");
        add_name(console, STYLE_FAINT, event->test->why_run);
        buffer_add_char(&console->lines, '\n');
    }
    if (has_failed)
        remember(console, looks[result->status].label, result->id);
    if (attempt && has_failed)
        add_failure(console, event, attempt);
    else if (attempt && console->options.verbose)
        add_block(console, "  ", attempt->message);
    if (attempt && attempt->leftovers) {
        add_heading(console, STYLE_CAUTION, "LEFT   ", result->id);
        add_block(console, ": ended processes left behind: ", attempt->leftovers);
    }
}

static void note_fallback(struct console *console, const struct suite_summary *suite)
{
    const char *program = suite_summary_program(suite);
    if (!suite->fallback ||
        (console->last_fallback_program && strcmp(console->last_fallback_program, program) == 0))
        return;
    free(console->last_fallback_program);
    console->last_fallback_program = xstrdup(program);
    bool is_whole = text_ends_with(suite->fallback, LAUNCH_RUNS_WHOLE);
    string_list_format(&console->notices,
                       is_whole ? "%s: %s" : "%s: a new process for each test, because %s", program,
                       suite->fallback);
}

static void add_suite_line(struct console *console, const char *name, const struct tally *tally)
{
    if (tally_failed(tally) > 0)
        add_heading(console, STYLE_BAD, "failed ", name);
    else if (tally->tests[STATUS_NOT_RUN] > 0)
        add_heading(console, STYLE_CAUTION, "stopped", name);
    else
        add_heading(console, STYLE_GOOD, "ok     ", name);
    buffer_add_text(&console->lines, ": ");
    report_add_counts(&console->lines, tally);
    buffer_add_char(&console->lines, '\n');
}

static void add_to_folder(struct console *console, const struct event *event)
{
    size_t place = 0;
    while (place < console->folders.count &&
           !text_equals(console->folders.items[place].folder, event->text))
        place++;
    if (place == console->folders.count)
        ARRAY_PUSH(&console->folders,
                   (struct folder_line){xstrdup(event->text), xstrdup(event->suite->suite)});
    struct folder_line *line = &console->folders.items[place];
    line->suites++;
    line->tally.errors += event->tally->errors;
    for (size_t status = 0; status < STATUS_COUNT; status++)
        line->tally.tests[status] += event->tally->tests[status];
}

static void show_folders(struct console *console)
{
    for (size_t i = 0; i < console->folders.count; i++) {
        const struct folder_line *line = &console->folders.items[i];
        AUTO_FREE char *name = xformat("%s (%zu suites of one test)", line->folder, line->suites);
        add_suite_line(console, line->suites > 1 ? name : line->first_suite, &line->tally);
    }
}

static void show_suite(struct console *console, const struct event *event)
{
    if (event->suite->output && *event->suite->output)
        ARRAY_PUSH(&console->with_output, suite_summary_copy(event->suite));
    if (tally_tests(event->tally) == 0)
        return;
    console->suites++;
    note_fallback(console, event->suite);
    if (event->text && event->suite->listed == 1)
        add_to_folder(console, event);
    else
        add_suite_line(console, event->suite->suite, event->tally);
}

static void show_error(struct console *console, const struct suite_error *error)
{
    remember(console, "ERROR  ", error->suite);
    add_heading(console, STYLE_BAD, "ERROR  ", error->suite);
    buffer_add_char(&console->lines, '\n');
    add_block(console, "  ", error->message);
    buffer_add_char(&console->lines, '\n');
}

/* Of a shared process, only the first test is known. */
static void name_slow_tests(struct console *console)
{
    for (const struct running_test *slow; (slow = progress_next_slow_test(&console->progress));) {
        bool is_shared = slow->test->settings->isolate == ISOLATE_NONE;
        add_heading(console, STYLE_CAUTION, "SLOW   ",
                    is_shared ? slow->test->suite->id : slow->test->id);
        buffer_add_text(&console->lines, " is still running after ");
        text_add_duration(&console->lines, slow->named_after_us);
        buffer_add_char(&console->lines, '\n');
    }
}

void console_follow(struct console *console, const struct event *event)
{
    annotations_pause_commands(&console->annotations, &console->terminal);
    annotations_follow(&console->annotations, event);
    progress_follow(&console->progress, event);
    if (event->kind == EVENT_TICK)
        name_slow_tests(console);
    if (event->kind == EVENT_TEST_FINISHED)
        show_test(console, event);
    else if (event->kind == EVENT_SUITE_FINISHED)
        show_suite(console, event);
    else if (event->kind == EVENT_SUITE_ERROR)
        show_error(console, event->error);
    else if (event->kind == EVENT_NOTICE)
        string_list_add(&console->notices, event->text);
    else if (event->kind == EVENT_TICK && console->terminal.interactive)
        progress_draw(&console->progress, &console->terminal);
    if (console->lines.length > 0 || event->kind == EVENT_RUN_FINISHED)
        terminal_print(&console->terminal, &console->lines);
}

static void add_program_output(struct console *console, const struct suite_summary *suite)
{
    buffer_add_char(&console->lines, '\n');
    const char *id = suite_summary_program(suite);
    add_heading(console, STYLE_FAINT, "output of", strcmp(id, ".") == 0 ? suite->framework : id);
    buffer_add_text(&console->lines, ", outside any test:\n");
    add_block(console, "  | ", suite->output);
}

void console_summarise(struct console *console, const struct tally *tally, int64_t duration_us)
{
    struct buffer *lines = &console->lines;
    annotations_pause_commands(&console->annotations, &console->terminal);
    show_folders(console);
    for (size_t i = 0; i < console->with_output.count; i++)
        add_program_output(console, &console->with_output.items[i]);
    buffer_add_char(lines, '\n');
    for (size_t i = 0; i < console->notices.count; i++) {
        add_heading(console, STYLE_CAUTION, "note:", console->notices.items[i]);
        buffer_add_char(lines, '\n');
    }
    for (size_t i = 0; i < console->recap.count; i++) {
        add_name(console, STYLE_BAD, console->recap.items[i]);
        buffer_add_char(lines, '\n');
    }
    if (console->recap_total > RECAP_LINES)
        buffer_format(lines, "  and %zu more\n", console->recap_total - RECAP_LINES);
    terminal_print(&console->terminal, lines);
    annotations_finish(&console->annotations, &console->terminal);
    buffer_format(lines, "%zu test%s of %zu suite%s in ", tally_tests(tally),
                  text_plural(tally_tests(tally)), console->suites, text_plural(console->suites));
    text_add_duration(lines, duration_us);
    buffer_add_text(lines, ": ");
    report_add_counts(lines, tally);
    buffer_add_char(lines, '\n');
    report_add_closing_line(lines, tally);
    buffer_add_char(lines, '\n');
    terminal_print(&console->terminal, lines);
}

void console_release(struct console *console)
{
    annotations_finish(&console->annotations, &console->terminal);
    progress_release(&console->progress);
    buffer_release(&console->lines);
    string_list_release(&console->recap);
    string_list_release(&console->notices);
    suite_summary_list_release(&console->with_output);
    free(console->last_fallback_program);
    for (size_t i = 0; i < console->folders.count; i++) {
        free(console->folders.items[i].folder);
        free(console->folders.items[i].first_suite);
    }
    free(console->folders.items);
}
