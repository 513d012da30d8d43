#include "order/search.h"

#include "base/command.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/process.h"
#include "base/text.h"
#include "order/report/files.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_OPEN_PROGRAMS = 4
};
#define LOG_INTERVAL_US (10 * SECOND_US)

bool search_open(struct search *search, const struct selection *selection, struct error *error)
{
    const struct options *options = search->workspace.options = search->options;
    search->console.terminal = terminal_open(reports_console_stream(&options->reports));
    search->progress_due_us = LOG_INTERVAL_US;
    atlas_open(&search->atlas);
    if (options->reset && !*options->reset)
        return error_set(error, "--reset takes a shell command, and this one is empty");
    /* A private folder for each process would hide what tests leave in the shared one. */
    if (options->reset)
        string_list_format(&search->workspace.rules.command_line.environment, "TMPDIR=%s",
                           file_temporary_folder());
    return reports_check(&options->reports, error) &&
           workspace_open(&search->workspace, selection, error);
}

int64_t search_elapsed_us(const struct search *search)
{
    return clock_now_us() - runner_start_us(search->runner);
}

static int signal_of(const struct search *search)
{
    return search->reset_signal ? search->reset_signal : runner_signal(search->runner);
}

bool search_is_interrupted(const struct search *search)
{
    return search->reset_has_failed || runner_signal(search->runner);
}

static bool has_passed(int64_t time_us)
{
    return time_us != 0 && clock_now_us() >= time_us;
}

bool search_is_stopped(const struct search *search)
{
    return search_is_interrupted(search) || has_passed(search->deadline_us);
}

void search_set_activity(struct search *search, const char *format, ...)
{
    FORMAT_ARGUMENTS(format);
    buffer_set_length(&search->activity, 0);
    text_add_one_line(&search->activity, formatted);
}

void search_say(struct search *search, const char *format, ...)
{
    AUTO_BUFFER line = {0};
    FORMAT_ARGUMENTS(format);
    text_add_one_line(&line, formatted);
    buffer_add_char(&line, '\n');
    terminal_print(&search->console.terminal, &line);
}

static void clear_status(struct search *search)
{
    terminal_print(&search->console.terminal, &(struct buffer){0});
}

void search_fail(struct search *search, const char *format, ...)
{
    FORMAT_ARGUMENTS(format);
    clear_status(search);
    command_warn("%s", formatted);
    search->has_failed = true;
}

/* A log gets a line now and then in place of the status line. */
static void show_progress(struct search *search)
{
    int64_t elapsed_us = search_elapsed_us(search);
    AUTO_FREE char *line = xformat("[%d s, %zu trials] %s", (int)(elapsed_us / SECOND_US),
                                   search->findings.trials, buffer_text(&search->activity));
    if (search->console.terminal.interactive) {
        terminal_set_status(&search->console.terminal, line);
    } else if (elapsed_us >= search->progress_due_us) {
        search->progress_due_us = elapsed_us + LOG_INTERVAL_US;
        search_say(search, "%s", line);
    }
}

struct feeding {
    struct source source;
    struct search *search;
    const struct job_feed *feed;
    size_t made;
    unsigned running;
    struct job *waiting; /* A job that waits for enough free slots. */
};

static bool is_late(const struct feeding *feeding)
{
    return has_passed(feeding->feed->cutoff_us) || has_passed(feeding->search->deadline_us);
}

static struct job *next_fed(struct source *source, const struct capacity *free)
{
    struct feeding *feeding = (struct feeding *)source;
    const struct job_feed *feed = feeding->feed;
    if (feeding->running >= feed->width || is_late(feeding))
        return NULL;
    while (!feeding->waiting && feeding->made < feed->count)
        feeding->waiting = feed->make(feed->context, feeding->made++);
    struct job *job = feeding->waiting;
    if (!job || (job->slots = SMALLER(job->slots, free->total_slots)) > free->slots)
        return NULL;
    feeding->waiting = NULL;
    feeding->running++;
    return job;
}

static bool fed_finished(struct source *source, struct job *job)
{
    struct feeding *feeding = (struct feeding *)source;
    feeding->running--;
    feeding->feed->finished(feeding->feed->context, job);
    job_free(job);
    return true;
}

static void feeding_tick(struct source *source)
{
    struct feeding *feeding = (struct feeding *)source;
    show_progress(feeding->search);
    if (feeding->search->deadline_us != 0 && is_late(feeding))
        runner_cancel(feeding->search->runner);
}

static void make_room_for(struct search *search, struct program *program)
{
    struct program_list *open = &search->open;
    if (ARRAY_HAS(open, program))
        return;
    if (open->count == MOST_OPEN_PROGRAMS) {
        struct job *job = job_new(JOB_CLOSE, open->items[0]);
        runner_run_job(search->runner, job);
        job_free(job);
        memmove(open->items, open->items + 1, --open->count * sizeof *open->items);
    }
    ARRAY_PUSH(open, program);
}

void search_run(struct search *search, const struct job_feed *feed)
{
    if (search_is_stopped(search) || has_passed(feed->cutoff_us))
        return;
    make_room_for(search, feed->program);
    struct feeding feeding = {
        {next_fed, fed_finished, feeding_tick}, .search = search, .feed = feed};
    runner_run(search->runner, &feeding.source);
    if (feeding.waiting)
        job_free(feeding.waiting);
}

void search_reset(struct search *search)
{
    const char *arguments[] = {"sh", "-c", search->options->reset, NULL};
    AUTO_BUFFER how = {0};
    if (!search->options->reset || search_is_interrupted(search))
        return;
    /* Its output must not get into a report on standard output. */
    struct process_end end = process_run(
        &(struct helper){arguments, NULL, PROCESS_NO_STREAM, STDERR_FILENO, STDERR_FILENO}, 0);
    search->reset_has_failed = !process_end_is_clean(&end);
    process_end_describe(&end, &how);
    if (end.kind == END_CANCELLED)
        search->reset_signal = (int)end.value;
    else if (search->reset_has_failed)
        search_fail(search, "the --reset command %s", how.data);
}

int search_finish(struct search *search)
{
    bool has_failures = search->findings.errors.count + search->findings.list.count > 0;
    AUTO_FREE char *limits = has_failures ? limits_note() : NULL;
    clear_status(search);
    if (limits)
        command_warn("%s", limits);
    int status = signal_of(search)                 ? EXIT_SIGNAL_BASE + signal_of(search)
                 : search->has_failed              ? EXIT_NO_ANSWER
                 : search->findings.list.count > 0 ? EXIT_RED
                                                   : EXIT_GREEN;
    return findings_write_reports(&search->findings, &search->options->reports, status);
}

void search_release(struct search *search)
{
    if (search->runner)
        runner_free(search->runner);
    findings_release(&search->findings);
    findings_console_release(&search->console);
    atlas_release(&search->atlas);
    buffer_release(&search->activity);
    free(search->tests.items);
    free(search->open.items);
    workspace_release(&search->workspace);
}
