#include "watch/cycle.h"

#include "base/command.h"
#include "base/file.h"
#include "base/output.h"
#include "base/path.h"
#include "base/process.h"
#include "base/signals.h"
#include "driver/commands.h"
#include "driver/scope.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* A report is a series of texts with a NUL after each. A text starts with one of these. */
enum tag {
    TAG_USED = 'u',
    TAG_WRITTEN = 'w',
    TAG_DOUBT = 'd',
    TAG_NOVELTY = 'n' /* It comes last. */
};

static void add_written(struct map *written, const char *path)
{
    char *both[] = {xstrdup(path), path_folder(path)};
    for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
        if (map_get(written, both[i]))
            free(both[i]);
        else
            map_put(written, both[i], both[i]);
    }
}

static void write_report(void *context, struct changes *changes)
{
    AUTO_BUFFER out = {0};
    AUTO_STRING_LIST used = {0};
    AUTO_STRING_LIST written = {0};
    CLEANUP(map_release_with_values) struct map ignored = {0};
    changes_add_used(changes, &used);
    changes_add_written(changes, &written);
    for (size_t i = 0; i < used.count; i++)
        buffer_format(&out, "%c%s%c", TAG_USED, used.items[i], '\0');
    for (size_t i = 0; i < written.count; i++) {
        buffer_format(&out, "%c%s%c", TAG_WRITTEN, written.items[i], '\0');
        add_written(&ignored, written.items[i]);
    }
    if (changes_have_doubt(changes))
        buffer_format(&out, "%c%c", TAG_DOUBT, '\0');
    buffer_format(&out, "%c%" PRIx64 "%c", TAG_NOVELTY, changes_novelty(changes, &ignored), '\0');
    if (!file_write_all(*(int *)context, out.data, out.length))
        command_warn("--watch has gone");
}

bool cycle_report_read(struct cycle_report *report, const struct buffer *bytes)
{
    if (bytes->length == 0)
        return false;
    cycle_report_release(report);
    for (const char *text = bytes->data; text < bytes->data + bytes->length;
         text += strlen(text) + 1) {
        if (*text == TAG_USED)
            string_list_add(&report->used, text + 1);
        else if (*text == TAG_WRITTEN)
            add_written(&report->written, text + 1);
        else if (*text == TAG_NOVELTY)
            report->novelty = strtoull(text + 1, NULL, 16);
        report->has_doubt |= *text == TAG_DOUBT;
    }
    return true;
}

void cycle_report_disown(struct cycle_report *report, const char *path)
{
    AUTO_FREE char *folder = path_folder(path);
    struct map kept = {0};
    if (!map_get(&report->written, folder))
        return;
    for (size_t i = 0; i < report->written.capacity; i++) {
        char *each = report->written.entries[i].value;
        if (each && strcmp(each, path) != 0 && strcmp(each, folder) != 0)
            map_put(&kept, each, each);
        else
            free(each);
    }
    map_release(&report->written);
    report->written = kept;
}

void cycle_report_release(struct cycle_report *report)
{
    map_release_with_values(&report->written);
    string_list_release(&report->used);
    *report = (struct cycle_report){0};
}

static void print_heading(struct terminal *terminal)
{
    AUTO_BUFFER line = {0};
    char heading[32];
    time_t now = time(NULL);
    strftime(heading, sizeof heading, "==== %T ====", localtime_r(&now, &(struct tm){0}));
    buffer_add_char(&line, '\n');
    terminal_add(terminal, &line, STYLE_BOLD, heading);
    buffer_add_char(&line, '\n');
    terminal_print(terminal, &line);
}

static bool find_novelty(const struct cycle *cycle, const struct options *options,
                         uint64_t *novelty, struct error *error)
{
    CLEANUP(workspace_release) struct workspace workspace = {options};
    CLEANUP(scope_release) struct scope scope = {0};
    struct run_summary run = {0};
    if (!workspace_open(&workspace, &options->selection, error) ||
        !scope_open(&scope, &workspace, &run, true, error))
        return false;
    *novelty = changes_novelty(scope.changes, &cycle->last->written);
    return true;
}

/* Returns EXIT_GREEN if tests are to run. What the build prints is held back until that is clear.
 */
static int probe(const struct cycle *cycle, const struct options *options)
{
    AUTO_CLOSE int held = memfd_create("build", MFD_CLOEXEC);
    AUTO_CLOSE int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    AUTO_BUFFER output = {0};
    struct error error;
    uint64_t novelty = 0;
    dup2(held, STDERR_FILENO);
    bool is_found = find_novelty(cycle, options, &novelty, &error);
    fflush(stderr);
    dup2(errors, STDERR_FILENO);
    bool has_news = cycle->follows_error || novelty != cycle->last->novelty ||
                    (cycle->follows_save && cycle->last->has_doubt);
    if (is_found ? !has_news : cycle->follows_error && !cycle->follows_save)
        return CYCLE_HAD_NO_NEWS;
    print_heading(cycle->terminal);
    file_read_range(held, 0, (size_t)file_size(held), &output);
    fwrite(buffer_text(&output), 1, output.length, stderr);
    return is_found ? EXIT_GREEN : command_fail(&error);
}

static int carry_out(const struct cycle *cycle, const struct options *given, int to_watcher)
{
    struct options options = *given;
    options.builds = options.only_changed = true;
    options.only_failed |= cycle->kind == CYCLE_FAILED;
    options.watch.reason_for_all = cycle->kind >= CYCLE_FAILED ? "a key asked for it" : NULL;
    options.watch.after_run = write_report;
    options.watch.context = &to_watcher;
    if (cycle->kind == CYCLE_PROBE) {
        int status = probe(cycle, &options);
        if (status != EXIT_GREEN)
            return status;
        options.builds = false;
    } else {
        print_heading(cycle->terminal);
    }
    return run_command(&options);
}

pid_t cycle_start(const struct cycle *cycle, const struct options *options, int *from_cycle)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    sigset_t mask = process_block_stop_signals();
    pid_t watcher = getpid(), pid = fork();
    if (pid >= 0) /* Keys then reach the watcher alone, which passes each signal on once. */
        setpgid(pid, pid);
    if (pid == 0) {
        signals_release();
        signal(SIGTTOU, SIG_IGN);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (pid == 0) {
        close(ends[0]);
        int status = getppid() == watcher ? carry_out(cycle, options, ends[1]) : EXIT_NO_ANSWER;
        fflush(NULL);
        _exit(status);
    }
    *from_cycle = ends[0];
    file_close(&ends[1]);
    if (pid < 0)
        file_close(from_cycle);
    return pid;
}
