/* A test that runs through a driver of Automake's, such as tap-driver.sh. Its launcher prints the
 * driver's lines for the console, and then the .trs file. The test's own output is on standard
 * error. */
#include "adapter/adapter.h"
#include "adapter/plain/plain.h"
#include "base/file.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_POINTS = 100000
};

static const struct result_word {
    const char *word;
    enum status status;
} words[] = {{"PASS", STATUS_PASSED}, {"SKIP", STATUS_SKIPPED}, {"XFAIL", STATUS_XFAILED},
             {"FAIL", STATUS_FAILED}, {"XPASS", STATUS_FAILED}, {"ERROR", STATUS_FAILED}};

struct reading {
    struct completion *completion;
    struct string_list names; /* From the console, in the order of the results. */
    size_t counts[STATUS_COUNT], total;
    struct string_list failures;
};

static bool recognise(const struct candidate *file, struct program *program)
{
    (void)file, (void)program;
    return false;
}

static void make_request(const struct job *job, struct request *request)
{
    request_add_program(&request->arguments, job);
}

static const struct result_word *word_at(const char *text, const char *ends)
{
    for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
        const char *rest = text_after(text, words[i].word);
        if (rest && strchr(ends, *rest))
            return &words[i];
    }
    return NULL;
}

static void add_result(struct reading *reading, const struct result_word *result, const char *line)
{
    const char *name =
        reading->total < reading->names.count ? reading->names.items[reading->total] : line;
    reading->counts[result->status]++;
    if (result->status == STATUS_FAILED)
        string_list_add(&reading->failures, name);
    if (reading->total++ < MOST_POINTS)
        ARRAY_PUSH(&reading->completion->points,
                   (struct point){text_repaired_string(text_after_mark(name, ": ")
                                                           ? text_after_mark(name, ": ")
                                                           : name),
                                  NULL, result->status});
}

static void read_line(void *context, const char *line, int64_t offset)
{
    struct reading *reading = context;
    const char *rest = text_after(line + strspn(line, " \t"), ":test-result:");
    (void)offset;
    rest = rest ? rest + strspn(rest, " \t") : NULL;
    if (rest && word_at(rest, " \t"))
        add_result(reading, word_at(rest, " \t"), rest);
    else if (word_at(line, ":") && reading->names.count < MOST_POINTS)
        string_list_add(&reading->names, line);
}

static void read_run(const struct job *job, const struct evidence *evidence,
                     struct completion *completion)
{
    struct reading reading = {completion};
    if (!plain_begin_verdict(job, evidence, completion))
        return;
    file_each_line(evidence->stdout_fd, read_line, &reading);
    completion->status = reading.counts[STATUS_FAILED] > 0    ? STATUS_FAILED
                         : reading.counts[STATUS_PASSED] > 0  ? STATUS_PASSED
                         : reading.counts[STATUS_XFAILED] > 0 ? STATUS_XFAILED
                                                              : STATUS_SKIPPED;
    text_add_some(&completion->message, &reading.failures);
    if (evidence->end->kind == END_EXITED && evidence->end->value != 0) {
        plain_fail_for_exit(evidence->end, completion);
        buffer_add_text(&completion->message, " in its LOG_DRIVER");
    }
    string_list_release(&reading.names);
    string_list_release(&reading.failures);
}

const struct adapter trs_adapter = {
    .name = "trs",
    .runs_whole = true,
    .reads_standard_output = true,
    .build = {.protocol = "trs"},
    .recognise = recognise,
    .request = make_request,
    .read_run = read_run,
};
