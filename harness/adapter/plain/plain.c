/* A program that is one test, judged by its exit status and, under CTest, by what it prints. */
#include "adapter/plain/plain.h"

#include "adapter/adapter.h"
#include "base/cmake_regex.h"
#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_SKIP = 77,
    EXIT_HARD_ERROR = 99,
    MOST_MATCHED_MIB = 256,
};

static bool recognise(const struct candidate *file, struct program *program)
{
    (void)program;
    return file->named && file->executable && (file->is_program || !file->elf);
}

static bool plain_command(const struct job *job, struct string_list *arguments)
{
    request_add_program(arguments, job);
    return true;
}

static void make_request(const struct job *job, struct request *request)
{
    request_add_program(&request->arguments, job);
}

static void explain_missing(const struct job *job, struct buffer *message)
{
    const struct program *program = job->program;
    const char *directory = job->settings->directory;
    if (directory && access(directory, F_OK) < 0)
        buffer_format(message, "its working directory %s does not exist", directory);
    else if (access(program->found.path, F_OK) < 0)
        buffer_format(message, "%s does not exist; has it been built?", program->found.path);
    else if (program->found.interpreter.count > 0)
        buffer_format(message, "it needs %s, which was not found",
                      program->found.interpreter.items[0]);
    else
        buffer_format(message, "the interpreter or loader of %s was not found",
                      program->found.path);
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

static void judge_as_automake(const struct verdict_rules *rules, const struct process_end *end,
                              struct completion *completion)
{
    if (end->value == rules->pass_status)
        return;
    if (end->value == EXIT_SKIP)
        skip_for_exit(end, completion);
    else
        plain_fail_for_exit(end, completion);
    completion->is_hard_error = end->value == EXIT_HARD_ERROR && !rules->has_no_hard_errors;
    buffer_add_text(&completion->message, completion->is_hard_error ? ", a hard error" : "");
}

static const char *first_match(const struct string_list *patterns, const struct buffer *output)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (cmake_regex_matches(patterns->items[i], buffer_text(output)))
            return patterns->items[i];
    return NULL;
}

static bool is_note_for_ctest(const char *line)
{
    return strstr(line, "<CTest") &&
           cmake_regex_matches("<CTestDetails>.*</CTestDetails>|<CTestLabel>.*</CTestLabel>", line);
}

/* CTest ends a line at LF or NUL, drops the CRs before that, and ends each line with LF. */
static bool read_output(const struct verdict_rules *rules, int fd, struct buffer *output)
{
    AUTO_BUFFER bytes = {0};
    if (!verdict_rules_have_patterns(rules))
        return true;
    if (file_size(fd) > (int64_t)MOST_MATCHED_MIB << 20)
        return false;
    file_read_range(fd, 0, (size_t)file_size(fd), &bytes);
    for (size_t start = 0, end; start < bytes.length; start = end + 1) {
        char *line = bytes.data + start;
        size_t length = strcspn(line, "\n");
        end = start + length;
        while (end < bytes.length && length > 0 && line[length - 1] == '\r')
            length--;
        line[length] = '\0';
        if (is_note_for_ctest(line))
            continue;
        buffer_add(output, line, length);
        buffer_add_char(output, '\n');
    }
    return true;
}

static void judge_as_ctest(const struct verdict_rules *rules, const struct evidence *evidence,
                           struct completion *completion)
{
    struct buffer *message = &completion->message;
    const struct string_list *wanted = &rules->pass_patterns;
    const char *found;
    AUTO_BUFFER output = {0};
    completion->status = STATUS_FAILED;
    if (rules->has_skip_status && rules->skip_status == evidence->end->value) {
        skip_for_exit(evidence->end, completion);
    } else if (!read_output(rules, evidence->output_fd, &output)) {
        buffer_format(message, "printed more than the %d MiB in which patterns are looked for",
                      MOST_MATCHED_MIB);
        completion->is_hard_error = true;
    } else if ((found = first_match(&rules->skip_patterns, &output))) {
        buffer_format(message, "its output matches SKIP_REGULAR_EXPRESSION %s", found);
        completion->status = STATUS_SKIPPED;
    } else if ((found = first_match(&rules->fail_patterns, &output))) {
        buffer_format(message, "its output matches FAIL_REGULAR_EXPRESSION %s", found);
    } else if (wanted->count > 0 && !first_match(wanted, &output)) {
        buffer_add_text(message, "its output does not match PASS_REGULAR_EXPRESSION");
        for (size_t i = 0; i < wanted->count; i++)
            buffer_format(message, "\n  %s", wanted->items[i]);
    } else if (wanted->count == 0 && evidence->end->value != 0) {
        plain_fail_for_exit(evidence->end, completion);
    } else {
        completion->status = STATUS_PASSED;
    }
}

void plain_judge(const struct job *job, const struct evidence *evidence,
                 struct completion *completion)
{
    bool is_ctest = job->program->declared.convention == CONVENTION_CTEST;
    if (evidence->end->kind != END_EXITED)
        completion->is_hard_error = is_ctest; /* WILL_FAIL does not excuse a crash. */
    else if (is_ctest)
        judge_as_ctest(&job->program->declared.rules, evidence, completion);
    else
        judge_as_automake(&job->program->declared.rules, evidence->end, completion);
}

static void read_run(const struct job *job, const struct evidence *evidence,
                     struct completion *completion)
{
    if (plain_begin_verdict(job, evidence, completion))
        plain_judge(job, evidence, completion);
}

const struct adapter plain_adapter = {
    .name = "plain",
    .runs_whole = true,
    .build = {.protocol = "exitcode"},
    .recognise = recognise,
    .request = make_request,
    .read_run = read_run,
    .native_command = plain_command,
};
