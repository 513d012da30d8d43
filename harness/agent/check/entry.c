/* How the agent gets into a run of Check, which has no symbol to stand in front of. A run first
 * makes a temporary file for its messages. Each runner at hand is then given a log with a name of
 * its own. The one that opens its log is the one that runs, and it gets a logger of ours. */
#include "agent/check/check.h"

#include "agent/check/running.h"
#include "agent/effects_notes.h"
#include "agent/handover.h"
#include "agent/interposers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_RUNNERS = 64,
    MOST_MESSAGE_BYTES = 256
};

#define NOWHERE "/dev/null"

static struct candidate {
    struct runner *runner;
    const char *log_paths[LOG_KINDS];
    char mark[sizeof NOWHERE];
} candidates[MOST_RUNNERS];

static size_t candidate_count;
static const struct candidate *running;
static int message_fd;

static void mark_runner(struct runner *runner)
{
    if (candidate_count == MOST_RUNNERS)
        return;
    struct candidate *candidate = &candidates[candidate_count++];
    *candidate = (struct candidate){runner, .mark = NOWHERE};
    memcpy(candidate->log_paths, runner->log_paths, sizeof runner->log_paths);
    runner->log_paths[PLAIN_LOG] = candidate->mark;
}

static void unmark_runner(const struct candidate *candidate)
{
    memcpy(candidate->runner->log_paths, candidate->log_paths, sizeof candidate->log_paths);
}

/* A file in memory is no effect of a step. */
static int make_message_file(const char *pattern)
{
    if (strcmp(basename(pattern), "check_XXXXXX") != 0)
        return -1;
    if (handover_begin(CHECK_FORK_POINT)) {
        check_each_idle_runner(mark_runner);
        if (candidate_count == 0)
            handover_refuse(CHECK_IS_UNTESTED);
    }
    if (effects_are_watched)
        effects_note_own_pipe();
    return message_fd = memfd_create("check", 0);
}

void check_without_messages(void (*end_step)(void))
{
    char messages[MOST_MESSAGE_BYTES];
    ssize_t length = pread(message_fd, messages, sizeof messages, 0);
    int placeholder = open(NOWHERE, O_RDONLY | O_CLOEXEC);
    dup2(placeholder, message_fd);
    close(placeholder);
    end_step();
    int fresh = memfd_create("check", 0);
    if (length < 0 || write(fresh, messages, (size_t)length) != length ||
        dup2(fresh, message_fd) < 0)
        handover_refuse("Check's file of messages cannot be renewed");
    close(fresh);
    if (effects_are_watched)
        effects_note_own_pipe();
}

static void follow(struct runner *runner, FILE *file, int mode, void *subject, enum event event)
{
    (void)file, (void)mode;
    if (event != LOG_CLOSES) {
        check_follow(runner, event, subject);
        return;
    }
    unmark_runner(running);
    handover_end();
}

/* Each test would overwrite these. */
static void leave_out_logs(void)
{
    static const char *const variables[] = {"CK_LOG_FILE_NAME", "CK_XML_LOG_FILE_NAME",
                                            "CK_TAP_LOG_FILE_NAME"};
    for (size_t kind = 0; kind < LOG_KINDS; kind++) {
        const char *path =
            running->log_paths[kind] ? running->log_paths[kind] : getenv(variables[kind]);
        if (!path || strcmp(path, "-") == 0 || strcmp(path, NOWHERE) == 0)
            continue;
        running->runner->log_paths[kind] = NOWHERE;
        if (handover_is_listing())
            handover_note(RECORD_CAVEAT, "Check's log %s is not written; use harness's --junit",
                          path);
    }
}

static const char *opening(const char *path)
{
    size_t place = 0;
    while (place < candidate_count && path != candidates[place].mark)
        place++;
    if (place == candidate_count)
        return path;
    for (; candidate_count > 0; candidate_count--)
        unmark_runner(&candidates[candidate_count - 1]);
    running = &candidates[place];
    leave_out_logs();
    struct logger *logger = malloc(sizeof *logger);
    if (!logger || (handover_is_listing() && !check_layout_fits(running->runner)))
        handover_refuse(CHECK_IS_UNTESTED);
    *logger = (struct logger){stdout, follow};
    check_list_append(running->runner->loggers, logger);
    return path;
}

void check_prepare(void)
{
    static const struct call_watch watch = {.opening = opening,
                                            .making_temporary = make_message_file};
    interposers_watch(&watch);
}
