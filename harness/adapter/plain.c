/* A program that is one test, judged by its exit status and, under CTest, by what it prints. */
#include "adapter/plain.h"

#include "adapter/plain_pattern.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_SKIP = 77,
    EXIT_HARD_ERROR = 99,
    MOST_MATCHED_MIB = 256,
};

/* The details are strings, each after the letter of its kind, and then an empty one. */
void plain_add_detail(struct program *program, enum plain_detail kind, const char *text)
{
    struct buffer details = {0};
    for (const char *old = program->details; old && *old; old += strlen(old) + 1)
        buffer_add(&details, old, strlen(old) + 1);
    buffer_add_char(&details, (char)kind);
    buffer_add(&details, text, strlen(text) + 1);
    free(program->details);
    program->details = buffer_detach(&details);
}

/* The first detail of a kind after `previous`, which may be NULL. */
static const char *next_detail(const struct program *program, enum plain_detail kind,
                               const char *previous)
{
    const char *entry = previous ? previous + strlen(previous) + 1 : program->details;
    for (; entry && *entry; entry += strlen(entry) + 1)
        if (*entry == (char)kind)
            return entry + 1;
    return NULL;
}

static bool recognise(const struct candidate *file, struct program *program)
{
    (void)program;
    return file->named && file->executable && (file->is_program || !file->elf);
}

bool plain_command(const struct job *job, struct string_list *arguments)
{
    for (const char *word = NULL; (word = next_detail(job->program, DETAIL_INTERPRETER, word));)
        string_list_add(arguments, word);
    request_add_program(arguments, job);
    return true;
}

static char *find_obstacle(const struct program *program)
{
    for (const char *path = NULL; (path = next_detail(program, DETAIL_REQUIRED_FILE, path));)
        if (access(path, F_OK) < 0)
            return xformat("not run: its required file %s does not exist", path);
    return xstrdup_optional(next_detail(program, DETAIL_OBSTACLE, NULL));
}

/* A required file may be made by an earlier test, so it is looked for as late as possible. What
 * must not run is given the empty name, which no program has. */
static void make_request(const struct job *job, struct request *request)
{
    AUTO_FREE char *obstacle = find_obstacle(job->program);
    if (obstacle)
        string_list_add(&request->arguments, "");
    else
        plain_command(job, &request->arguments);
}

static void explain_missing(const struct job *job, struct buffer *message)
{
    const struct program *program = job->program;
    const char *interpreter = next_detail(program, DETAIL_INTERPRETER, NULL);
    const char *directory = job->settings->directory;
    AUTO_FREE char *obstacle = find_obstacle(program);
    if (obstacle)
        buffer_add_text(message, obstacle);
    else if (directory && access(directory, F_OK) < 0)
        buffer_format(message, "its working directory %s does not exist", directory);
    else if (access(program->path, F_OK) < 0)
        buffer_format(message, "%s does not exist; has it been built?", program->path);
    else if (interpreter)
        buffer_format(message, "it needs %s, which was not found", interpreter);
    else
        buffer_format(message, "the interpreter or loader of %s was not found", program->path);
}

bool plain_begin_verdict(const struct job *job, const struct evidence *evidence,
                         struct completion *completion)
{
    const struct process_end *end = evidence->end;
    completion->begun = true;
    if (!end)
        return false;
    completion->ended = completion->explains_exit = end->kind == END_EXITED;
    if (end->kind == END_NOT_STARTED && end->value == ENOENT) {
        explain_missing(job, &completion->message);
        completion->status = STATUS_FAILED;
        completion->expects_end = true;
        completion->expected_end = *end;
    }
    return end->kind != END_NOT_STARTED;
}

void plain_fail_for_exit(const struct process_end *end, struct completion *completion)
{
    completion->status = STATUS_FAILED;
    buffer_start_line(&completion->message);
    process_end_describe(end, &completion->message);
}

static void skip_for_exit(const struct process_end *end, struct completion *completion)
{
    completion->status = STATUS_SKIPPED;
    process_end_describe(end, &completion->message);
}

static void judge_as_automake(const struct program *program, const struct process_end *end,
                              struct completion *completion)
{
    const char *pass_status = next_detail(program, DETAIL_PASS_STATUS, NULL);
    if (end->value == (pass_status ? strtol(pass_status, NULL, 10) : 0))
        return;
    if (end->value == EXIT_SKIP)
        skip_for_exit(end, completion);
    else
        plain_fail_for_exit(end, completion);
    completion->is_hard_error = end->value == EXIT_HARD_ERROR;
    buffer_add_text(&completion->message, completion->is_hard_error ? ", a hard error" : "");
}

static const char *first_match(const struct program *program, enum plain_detail kind,
                               const struct buffer *output)
{
    for (const char *pattern = NULL; (pattern = next_detail(program, kind, pattern));)
        if (plain_pattern_matches(pattern, buffer_text(output), output->length))
            return pattern;
    return NULL;
}

static bool read_output(const struct program *program, int fd, struct buffer *output)
{
    if (!next_detail(program, DETAIL_PASS_PATTERN, NULL) &&
        !next_detail(program, DETAIL_FAIL_PATTERN, NULL) &&
        !next_detail(program, DETAIL_SKIP_PATTERN, NULL))
        return true;
    if (file_size(fd) > (int64_t)MOST_MATCHED_MIB << 20)
        return false;
    size_t length = file_read_range(fd, 0, (size_t)file_size(fd), output), kept = 0;
    for (size_t i = 0; i < length; i++) /* CTest reads lines, and ends each with LF. */
        if (output->data[i] != '\r' || output->data[i + 1] != '\n')
            output->data[kept++] = output->data[i];
    if (length > 0)
        buffer_set_length(output, kept);
    buffer_start_line(output);
    return true;
}

static void judge_as_ctest(const struct program *program, const struct evidence *evidence,
                           struct completion *completion)
{
    struct buffer *message = &completion->message;
    const char *skip_status = next_detail(program, DETAIL_SKIP_STATUS, NULL);
    const char *wanted = next_detail(program, DETAIL_PASS_PATTERN, NULL), *found;
    AUTO_BUFFER output = {0};
    completion->status = STATUS_FAILED;
    if (skip_status && strtol(skip_status, NULL, 10) == evidence->end->value) {
        skip_for_exit(evidence->end, completion);
    } else if (!read_output(program, evidence->output_fd, &output)) {
        buffer_format(message, "printed more than the %d MiB in which patterns are looked for",
                      MOST_MATCHED_MIB);
        completion->is_hard_error = true;
    } else if ((found = first_match(program, DETAIL_SKIP_PATTERN, &output))) {
        buffer_format(message, "its output matches SKIP_REGULAR_EXPRESSION %s", found);
        completion->status = STATUS_SKIPPED;
    } else if ((found = first_match(program, DETAIL_FAIL_PATTERN, &output))) {
        buffer_format(message, "its output matches FAIL_REGULAR_EXPRESSION %s", found);
    } else if (wanted && !first_match(program, DETAIL_PASS_PATTERN, &output)) {
        buffer_add_text(message, "its output does not match PASS_REGULAR_EXPRESSION");
        for (; wanted; wanted = next_detail(program, DETAIL_PASS_PATTERN, wanted))
            buffer_format(message, "\n  %s", wanted);
    } else if (!wanted && evidence->end->value != 0) {
        plain_fail_for_exit(evidence->end, completion);
    } else {
        completion->status = STATUS_PASSED;
    }
}

static void read_run(const struct job *job, const struct evidence *evidence,
                     struct completion *completion)
{
    bool is_ctest = job->program->declared.convention == CONVENTION_CTEST;
    if (!plain_begin_verdict(job, evidence, completion))
        return;
    if (evidence->end->kind != END_EXITED)
        completion->is_hard_error = is_ctest; /* WILL_FAIL does not excuse a crash. */
    else if (is_ctest)
        judge_as_ctest(job->program, evidence, completion);
    else
        judge_as_automake(job->program, evidence->end, completion);
}

const struct adapter plain_adapter = {
    .name = "plain",
    .recognise = recognise,
    .list_unstarted = program_list_whole,
    .request = make_request,
    .read_run = read_run,
    .native_command = plain_command,
};
