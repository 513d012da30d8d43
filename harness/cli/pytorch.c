#include "cli/pytorch.h"

#include "adapter/replay.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/command.h"

#include <stdio.h>

#define DEFAULT_LIST_TIMEOUT_US (120 * SECOND_US)
#define AT(field) .offset = offsetof(struct pytorch, field)

const struct option pytorch_options[] = {
    {"python", "PATH", "the Python whose PyTorch to use", OPTION_TEXT, AT(python)},
    {"list-timeout", "SECONDS", "for starting PyTorch (default 120)", OPTION_SECONDS,
     AT(list_timeout_us)},
    {0},
};

struct listing {
    struct source source;
    struct job *job;
    bool is_out;
};

static struct job *next(struct source *source, const struct capacity *free)
{
    struct listing *listing = (struct listing *)source;
    if (listing->is_out || free->slots == 0)
        return NULL;
    listing->is_out = true;
    return listing->job;
}

static bool finished(struct source *source, struct job *job)
{
    (void)source, (void)job;
    return true;
}

/* Whole, since the cause is at the end of a traceback. */
static void print_start_failure(const char *message)
{
    AUTO_BUFFER text = {0};
    const char *rest = text_after(message, "cannot list its tests: ");
    text_add_printable(&text, rest ? rest : message);
    buffer_start_line(&text);
    fprintf(stderr, "harness: %s", buffer_text(&text));
}

static int judge(const struct pytorch *pytorch, const struct job *job, const char *path)
{
    const char *fault = json_string_value(json_object_get(pytorch->answer, "error"));
    json_int_t line = json_integer_value(json_object_get(pytorch->answer, "line"));
    if (runner_signal(pytorch->runner))
        return EXIT_SIGNAL_BASE + runner_signal(pytorch->runner);
    if (!pytorch->answer)
        print_start_failure(job->error ? job->error : "PyTorch gave no answer");
    else if (!fault)
        return EXIT_GREEN;
    else if (path && line > 0)
        command_warn("%s:%lld: %s", path, line, fault);
    else
        command_warn("%s%s%s", path ? path : "", path ? ": " : "", fault);
    return EXIT_NO_ANSWER;
}

int pytorch_open(struct pytorch *pytorch, const struct string_list *words, const char *path)
{
    struct error error;
    struct runner_options options = {
        .slots = 1,
        .program_count = 1,
        .list_timeout_us =
            pytorch->list_timeout_us > 0 ? pytorch->list_timeout_us : DEFAULT_LIST_TIMEOUT_US,
    };
    pytorch->program = replay_program_new(pytorch->python, words, &error);
    pytorch->runner = pytorch->program ? runner_new(&options, &error) : NULL;
    if (!pytorch->runner)
        return command_fail(&error);
    struct listing listing = {{next, finished, NULL}, job_new(JOB_LIST, pytorch->program), false};
    listing.job->owner = &pytorch->answer;
    runner_run(pytorch->runner, &listing.source);
    int status = judge(pytorch, listing.job, path);
    job_free(listing.job);
    return status;
}

void pytorch_close(struct pytorch *pytorch)
{
    if (pytorch->runner)
        runner_free(pytorch->runner);
    if (pytorch->program)
        program_free(pytorch->program);
    json_decref(pytorch->answer);
}
