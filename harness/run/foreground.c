#include "run/foreground.h"

#include "adapter/adapter.h"
#include "run/debugger.h"
#include "run/outcome.h"

#include <errno.h>
#include <unistd.h>

/* The terminal's signals go to the debugger, while harness keeps waiting. `gdb` is NULL if the
 * process that is started ends as the test does. */
static bool run_debugger(struct task *task, const struct debugger *gdb, struct error *error)
{
    const char *arguments[] = {task->context->installation.keeper, NULL};
    struct process_end end =
        process_run(&(struct helper){arguments, NULL, STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO,
                                     task->job_fd, WIRE_AGENT_FD, .takes_keys = true},
                    0);
    errno = end.kind == END_NOT_STARTED ? (int)end.value : task_header(task).start_errno;
    if (errno != 0)
        return error_set_errno(error, gdb && errno == ENOENT
                                          ? "cannot start the debugger; is gdb installed?"
                                          : "cannot start the test");
    if (gdb && end.kind != END_CANCELLED)
        end = debugger_program_end(gdb);
    outcome_fill(task, &end, &(struct wire_message){0});
    return true;
}

bool foreground_run(struct run_context *context, struct job *job, struct error *error)
{
    struct scratch scratch = {0};
    struct task *task = task_new(context, &scratch, job);
    struct string_list wrapper = context->options.wrapper;
    bool uses_gdb = wrapper.count == 0 && !job->program->adapter->debug_command;
    struct debugger gdb = {.commands_fd = -1, .end_fd = -1};
    uint32_t flags;
    bool is_ready = !uses_gdb || debugger_open(&gdb, job->program);
    job->new_process = task->in_debugger = true;
    context->options.wrapper = uses_gdb ? gdb.words : wrapper;
    bool done = is_ready && scratch_open(&scratch) && task_prepare(task, &flags)
                    ? run_debugger(task, uses_gdb ? &gdb : NULL, error)
                    : error_set_errno(error, "cannot prepare the test");
    context->options.wrapper = wrapper;
    debugger_close(&gdb);
    task_free(task);
    scratch_close(&scratch);
    return done;
}
