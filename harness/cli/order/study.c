#include "cli/order/study.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_OPEN_PROGRAMS = 4
};
#define LOG_INTERVAL_US (10 * SECOND_US)
#define AT(field) .offset = offsetof(struct study, field)

const struct option study_options[] = {
    {"reset", "COMMAND", "run this before each trial, and look for pollution through files too",
     OPTION_TEXT, AT(reset)},
    {"isolate", "HOW", "fork (default), or exec: a new process for each trial", OPTION_TEXT,
     AT(isolate)},
    {0},
};

static bool read_options(struct study *study, struct error *error)
{
    struct settings *settings = &study->workspace.rules.command_line;
    if (study->isolate &&
        (!isolation_parse(study->isolate, &settings->isolate) || settings->isolate == ISOLATE_NONE))
        return error_set(error, "--isolate takes fork or exec here, not '%s'", study->isolate);
    settings->given |= study->isolate ? SETTING_ISOLATE : 0;
    if (study->reset && !*study->reset)
        return error_set(error, "--reset takes a shell command, and this one is empty");
    /* A private folder for each process would hide what tests leave in the shared one. */
    const char *folder = getenv("TMPDIR");
    if (study->reset)
        string_list_add_owned(&settings->environment,
                              xformat("TMPDIR=%s", folder && *folder ? folder : "/tmp"));
    return true;
}

bool study_open(struct study *study, const struct command_line *line, struct error *error)
{
    study->console.terminal = terminal_open(reports_console_stream(&study->reports));
    study->progress_due_us = LOG_INTERVAL_US;
    return read_options(study, error) && reports_check(&study->reports, error) &&
           workspace_open(&study->workspace, line, error);
}

int64_t study_elapsed_us(const struct study *study)
{
    return clock_now_us() - runner_start_us(study->runner);
}

static int signal_of(const struct study *study)
{
    return study->reset_signal ? study->reset_signal : runner_signal(study->runner);
}

bool study_is_stopped(const struct study *study)
{
    return study->reset_has_failed || runner_signal(study->runner);
}

#define FORMAT_INTO(text, format)                                           \
    do {                                                                    \
        va_list arguments;                                                  \
        va_start(arguments, format);                                        \
        vsnprintf((text).message, sizeof(text).message, format, arguments); \
        va_end(arguments);                                                  \
    } while (0)

void study_set_activity(struct study *study, const char *format, ...)
{
    struct error text;
    FORMAT_INTO(text, format);
    buffer_set_length(&study->activity, 0);
    text_add_printable(&study->activity, text.message);
}

void study_say(struct study *study, const char *format, ...)
{
    struct error text;
    AUTO_BUFFER line = {0};
    FORMAT_INTO(text, format);
    text_add_printable(&line, text.message);
    buffer_add_char(&line, '\n');
    terminal_print(&study->console.terminal, &line);
}

static void clear_status(struct study *study)
{
    AUTO_BUFFER nothing = {0};
    terminal_print(&study->console.terminal, &nothing);
}

void study_fail(struct study *study, const char *format, ...)
{
    struct error text;
    FORMAT_INTO(text, format);
    clear_status(study);
    command_fail(&text);
    study->has_failed = true;
}

/* A log gets a line now and then in place of the status line. */
static void show_progress(struct study *study)
{
    int64_t elapsed_us = study_elapsed_us(study);
    AUTO_FREE char *line = xformat("[%d s, %zu trials] %s", (int)(elapsed_us / SECOND_US),
                                   study->findings.trials, buffer_text(&study->activity));
    if (study->console.terminal.interactive) {
        terminal_set_status(&study->console.terminal, line);
    } else if (elapsed_us >= study->progress_due_us) {
        study->progress_due_us = elapsed_us + LOG_INTERVAL_US;
        study_say(study, "%s", line);
    }
}

struct feeding {
    struct source source;
    struct study *study;
    const struct job_feed *feed;
    size_t made;
    unsigned running;
    struct job *waiting; /* For enough free slots. */
};

static struct job *next_fed(struct source *source, const struct capacity *free)
{
    struct feeding *feeding = (struct feeding *)source;
    const struct job_feed *feed = feeding->feed;
    if (feeding->running >= feed->width)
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
    if (!job->cancelled && feeding->feed->finished)
        feeding->feed->finished(feeding->feed->context, job);
    job_free(job);
    return true;
}

static void feeding_tick(struct source *source)
{
    show_progress(((struct feeding *)source)->study);
}

static void run_feed(struct study *study, const struct job_feed *feed)
{
    struct feeding feeding = {{next_fed, fed_finished, feeding_tick}, .study = study, .feed = feed};
    runner_run(study->runner, &feeding.source);
    if (feeding.waiting)
        job_free(feeding.waiting);
}

static struct job *make_close_job(void *program, size_t number)
{
    (void)number;
    return job_new(JOB_CLOSE, program);
}

static void make_room_for(struct study *study, struct program *program)
{
    struct program_list *open = &study->open;
    for (size_t i = 0; i < open->count; i++)
        if (open->items[i] == program)
            return;
    if (open->count == MOST_OPEN_PROGRAMS) {
        run_feed(study,
                 &(struct job_feed){
                     .count = 1, .width = 1, .context = open->items[0], .make = make_close_job});
        memmove(open->items, open->items + 1, --open->count * sizeof *open->items);
    }
    ARRAY_PUSH(open, program);
}

void study_run(struct study *study, const struct job_feed *feed)
{
    if (study_is_stopped(study))
        return;
    make_room_for(study, feed->program);
    run_feed(study, feed);
}

/* Returns a wait status, or -1 with errno set. Its output must not get into a report. */
static int run_shell(const char *command)
{
    char *const arguments[] = {"sh", "-c", (char *)command, NULL};
    posix_spawn_file_actions_t actions;
    pid_t pid;
    int status = -1;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    int cause = posix_spawn(&pid, "/bin/sh", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = cause;
    while (cause == 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

void study_reset(struct study *study)
{
    if (!study->reset || study_is_stopped(study))
        return;
    int status = run_shell(study->reset);
    if (status == 0)
        return;
    study->reset_has_failed = true;
    if (status < 0)
        study_fail(study, "cannot start the --reset command: %s", strerror(errno));
    else if (WIFEXITED(status) ? WEXITSTATUS(status) == EXIT_SIGNAL_BASE + SIGINT
                               : WTERMSIG(status) == SIGINT)
        study->reset_signal = SIGINT;
    else if (WIFEXITED(status))
        study_fail(study, "the --reset command exited with status %d", WEXITSTATUS(status));
    else
        study_fail(study, "the --reset command ended with signal %d", WTERMSIG(status));
}

int study_finish(struct study *study)
{
    struct new_file file;
    struct error error;
    clear_status(study);
    if (study->reports.json) {
        bool opened = new_file_open(&file, study->reports.json, &error);
        if (opened)
            findings_write_json(&study->findings, file.stream);
        if (!opened || !new_file_commit(&file, &error))
            study_fail(study, "%s", error.message);
    }
    if (signal_of(study))
        return EXIT_SIGNAL_BASE + signal_of(study);
    if (study->has_failed)
        return EXIT_NO_ANSWER;
    return study->findings.list.count > 0 ? EXIT_RED : EXIT_GREEN;
}

void study_release(struct study *study)
{
    if (study->runner)
        runner_free(study->runner);
    findings_release(&study->findings);
    buffer_release(&study->activity);
    free(study->tests.items);
    free(study->open.items);
    workspace_release(&study->workspace);
}
