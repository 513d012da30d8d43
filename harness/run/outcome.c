#include "run/outcome.h"

#include "base/file.h"
#include "base/text.h"
#include "run/caveat_records.h"
#include "run/instrumented.h"
#include "run/step_records.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void add_output_range(struct buffer *text, int fd, int64_t from, int64_t length)
{
    AUTO_BUFFER bytes = {0};
    file_read_range(fd, from, (size_t)length, &bytes);
    text_repair(text, bytes.data, bytes.length);
}

static char *read_output(int fd, int64_t from, int64_t to, int64_t *cut_bytes)
{
    struct buffer text = {0};
    if (to <= from)
        return NULL;
    *cut_bytes = LARGER(to - from - 2 * OUTPUT_KEPT_BYTES, 0);
    add_output_range(&text, fd, from, *cut_bytes > 0 ? OUTPUT_KEPT_BYTES : to - from);
    if (*cut_bytes > 0) {
        buffer_format(&text, "\n[%" PRId64 " bytes cut]\n", *cut_bytes);
        add_output_range(&text, fd, to - OUTPUT_KEPT_BYTES, OUTPUT_KEPT_BYTES);
    }
    return buffer_detach(&text);
}

/* It starts with what the steps of its layers printed, as it would if the test had run alone. */
static char *whole_output(const struct task *task, int64_t *cut_bytes)
{
    const char *earlier = task->inherited ? task->inherited->output : NULL;
    char *own = read_output(task->output_fd, 0, file_size(task->output_fd), cut_bytes);
    if (!earlier)
        return own;
    char *whole = xformat("%s%s", earlier, own ? own : "");
    free(own);
    return whole;
}

char *outcome_output(const struct task *task)
{
    int64_t cut_bytes;
    return whole_output(task, &cut_bytes);
}

static char *with_output(const struct task *task, const char *headline)
{
    AUTO_FREE char *output = outcome_output(task);
    struct buffer text = {0};
    buffer_add_text(&text, headline);
    if (task->backtrace)
        buffer_format(&text, "\n%s", task->backtrace);
    if (output) {
        buffer_start_line(&text);
        buffer_add_text(&text, output);
    }
    return buffer_detach(&text);
}

void outcome_describe_error(const struct task *task, const char *what,
                            const struct process_end *end, char **error)
{
    AUTO_BUFFER headline = {0};
    buffer_format(&headline, "%s ", what);
    process_end_describe(end, &headline);
    if (end->kind == END_TIMED_OUT && task->job->kind != JOB_TESTS && !task->offer)
        buffer_add_text(&headline, "; --list-timeout sets that limit");
    *error = with_output(task, headline.data);
}

static void fill_listing(struct task *task, const struct evidence *evidence)
{
    struct job *job = task->job;
    struct error error;
    if (evidence->end->kind != END_EXITED) {
        outcome_describe_error(task, "listing", evidence->end, &job->error);
    } else if (!job->program->adapter->read_listing(job, evidence, &error)) {
        AUTO_FREE char *headline = xformat("cannot list its tests: %s", error.message);
        job->error = with_output(task, headline);
        program_forget_listing(job->program);
    }
}

static struct completion *read_completions(const struct task *task, const struct evidence *evidence)
{
    const struct job *job = task->job;
    struct completion *completions = xcalloc(job->tests.count, sizeof *completions);
    if (task->job_fd >= 0)
        job->program->adapter->read_run(job, evidence, completions);
    return completions;
}

static void free_completions(struct completion *completions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        completion_release(&completions[i]);
    free(completions);
}

struct begun_list {
    ARRAY_OF(struct completion *);
};

static int compare_sequence(const void *left, const void *right)
{
    size_t first = (*(struct completion *const *)left)->sequence;
    size_t second = (*(struct completion *const *)right)->sequence;
    return COMPARE(first, second);
}

static struct begun_list in_order_begun(struct completion *completions, size_t count)
{
    struct begun_list begun = {0};
    for (size_t i = 0; i < count; i++)
        if (completions[i].begun)
            ARRAY_PUSH(&begun, &completions[i]);
    ARRAY_SORT(&begun, compare_sequence);
    return begun;
}

size_t outcome_progress(const struct task *task, size_t *position)
{
    struct evidence evidence = task_evidence(task, NULL);
    struct completion *completions = read_completions(task, &evidence);
    struct begun_list begun = in_order_begun(completions, task->job->tests.count);
    size_t progress = 0;
    if (begun.count > 0) {
        *position = (size_t)(begun.items[begun.count - 1] - completions);
        progress = completions[*position].sequence + 1;
    }
    free(begun.items);
    free_completions(completions, task->job->tests.count);
    buffer_release(&evidence.records);
    return progress;
}

/* Gives the job's first test the verdict, times and output of the whole process. */
static void fill_whole_process(struct task *task, struct completion *completion,
                               const struct process_end *end, const struct wire_message *ended)
{
    struct attempt *attempt = &task->job->attempts[0];
    verdict_join(completion, end, attempt);
    attempt->start_us = task->job->start_us;
    attempt->duration_us = task->job->duration_us;
    attempt->cpu_us = ended->cpu_us;
    attempt->output = whole_output(task, &attempt->output_cut_bytes);
}

static bool explains_exit(const struct begun_list *begun, const struct process_end *end)
{
    for (size_t i = 0; end->kind == END_EXITED && i < begun->count; i++)
        if (begun->items[i]->explains_exit || status_is_failure(begun->items[i]->status))
            return true;
    return process_end_is_clean(end);
}

/* Returns the position of the test that began last. */
static size_t fill_shared_process(struct task *task, struct completion *completions,
                                  const struct begun_list *begun, const struct process_end *end)
{
    static const struct process_end clean = {END_EXITED, 0};
    struct job *job = task->job;
    const struct completion *last = begun->items[begun->count - 1];
    int64_t start_us = job->start_us, output_end = file_size(task->output_fd);
    if (last->ended && end->kind != END_CANCELLED && !explains_exit(begun, end))
        outcome_describe_error(task, "outside any test, the shared process", end, &job->error);
    for (size_t i = 0; i < begun->count; i++) {
        struct completion *completion = begun->items[i];
        bool is_last = completion == last, was_cut_short = is_last && !completion->ended;
        struct attempt *attempt = &job->attempts[completion - completions];
        verdict_join(completion, was_cut_short ? end : &clean, attempt);
        if (completion->start_us > 0)
            start_us = completion->start_us - task->context->start_us;
        attempt->start_us = start_us;
        attempt->duration_us = was_cut_short
                                   ? LARGER(job->start_us + job->duration_us - start_us, 0)
                                   : completion->duration_us;
        start_us += attempt->duration_us;
        attempt->output = read_output(task->output_fd, completion->output_offset,
                                      is_last ? output_end : begun->items[i + 1]->output_offset,
                                      &attempt->output_cut_bytes);
        job->sequence[completion - completions] = i;
    }
    return (size_t)(last - completions);
}

static void quote_sanitizer(struct attempt *attempt)
{
    bool may_have_one = status_is_failure(attempt->status) && attempt->output;
    AUTO_FREE char *summary = may_have_one ? sanitizer_summary(attempt->output) : NULL;
    if (!summary)
        return;
    AUTO_FREE char *rest = attempt->message;
    attempt->message = xformat("%s%s%s", summary, rest ? "\n" : "", rest ? rest : "");
}

static void fill_attempts(struct task *task, const struct evidence *evidence,
                          const struct wire_message *ended)
{
    struct job *job = task->job;
    size_t count = job->tests.count, last = 0;
    struct completion *completions = read_completions(task, evidence);
    struct begun_list begun = in_order_begun(completions, count);
    job->attempts = xcalloc(count, sizeof *job->attempts);
    job->sequence = xcalloc(count, sizeof *job->sequence);
    for (size_t i = 0; i < count; i++) {
        job->attempts[i] = (struct attempt){
            .status = STATUS_NOT_RUN, .slot = job->slot, .max_rss_kib = ended->max_rss_kib};
        job->sequence[i] = count;
    }
    /* If no test began, the first takes the blame, so that a source always gets further. */
    if (count == 1 || begun.count == 0) {
        fill_whole_process(task, &completions[0], evidence->end, ended);
        job->attempts[0].setup_us = step_records_note(task, &evidence->records, false);
        job->attempts[0].shared_setup_us = task->shared_setup_us;
        step_records_add_times(task, &job->attempts[0].steps);
        job->sequence[0] = 0;
    } else {
        last = fill_shared_process(task, completions, &begun, evidence->end);
    }
    if (task->backtrace && status_is_failure(job->attempts[last].status))
        job->attempts[last].backtrace = xstrdup(task->backtrace);
    for (size_t i = 0; i < count && !job->error; i++)
        if (completions[i].suite_error && !status_is_failure(job->attempts[i].status))
            job->error = xformat("%s %s", job->tests.items[i]->name, completions[i].suite_error);
    quote_sanitizer(&job->attempts[last]);
    if (ended->text[0])
        job->attempts[last].leftovers = text_repaired_string(ended->text);
    free(begun.items);
    free_completions(completions, count);
}

void outcome_fill(struct task *task, const struct process_end *end,
                  const struct wire_message *ended)
{
    struct job *job = task->job;
    struct evidence evidence = task_evidence(task, end);
    job->cancelled = end->kind == END_CANCELLED;
    if (job_noting(job) != NOTING_NONE)
        buffer_add(&job->state_records, evidence.records.data, evidence.records.length);
    if (job->kind == JOB_TESTS)
        fill_attempts(task, &evidence, ended);
    else if (job->kind == JOB_LIST && !job->cancelled)
        fill_listing(task, &evidence);
    caveat_records_note(job, &evidence.records);
    if (job->kind == JOB_TESTS && end->kind == END_EXITED && ended->flags & WIRE_AWAIT_OUTPUT)
        program_add_caveat(job->program, "it left a process that still held its output, and what "
                                         "that would print later was not judged");
    buffer_release(&evidence.records);
}

/* Fails the job's one test without running it. */
static void refuse(struct job *job, const char *reason)
{
    job->sequence = xcalloc(1, sizeof *job->sequence);
    job->attempts = xcalloc(1, sizeof *job->attempts);
    *job->attempts = (struct attempt){.status = STATUS_FAILED,
                                      .start_us = job->start_us,
                                      .slot = job->slot,
                                      .is_hard_error = true,
                                      .message = text_repaired_string(reason)};
}

bool outcome_without_process(struct job *job)
{
    struct program *program = job->program;
    const struct verdict_rules *rules = &program->declared.rules;
    struct error error;
    if (job->kind == JOB_LIST && !program->adapter->runs_whole &&
        program->launch.after_listing == RUN_WHOLE)
        adapter_run_whole(program);
    if (job->kind == JOB_LIST && program->adapter->runs_whole) {
        program_list_whole(program);
        return true;
    }
    if (job->kind == JOB_LIST) {
        bool can_start = !program->adapter->check || program->adapter->check(program, &error);
        if (!can_start)
            suite_error_list_add(&program->listed.errors, program->id, error.message);
        return !can_start;
    }
    /* An earlier test may make a required file, so it is looked for as late as possible. */
    for (size_t i = 0; i < rules->required_files.count; i++) {
        if (access(rules->required_files.items[i], F_OK) < 0) {
            AUTO_FREE char *reason = xformat("not run: its required file %s does not exist",
                                             rules->required_files.items[i]);
            refuse(job, reason);
            return true;
        }
    }
    if (rules->obstacle)
        refuse(job, rules->obstacle);
    return rules->obstacle != NULL;
}
