#include "watch/watch.h"

#include "base/command.h"
#include "base/file.h"
#include "base/output.h"
#include "base/path.h"
#include "base/process.h"
#include "base/signals.h"
#include "discover/config.h"
#include "watch/cycle.h"
#include "watch/folders.h"
#include "watch/keys.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SETTLE_MS = 80, /* A save is often several events, and a checkout many. */
    LONGEST_SETTLE_MS = 1000,
    ECHO_MS = 250, /* A program that copies harness's output to a file lags a little. */
    MOST_ECHOES = 3
};

/* A file that has changed during cycles, and not since. It may be a build's or a test's own work.
 */
struct echo {
    unsigned cycles, last_cycle;
    char path[];
};

struct watcher {
    const struct options *options;
    uv_loop_t loop;
    uv_timer_t settle;
    uv_async_t signalled;
    struct folders folders;
    struct keys keys;
    struct terminal terminal;

    pid_t pid; /* Of the running cycle, or 0. */
    struct buffer report_bytes;
    unsigned cycles, passed_signals;
    uint64_t cycle_end_ms, first_event_ms;

    struct cycle_report report;
    struct map echoes;
    struct cycle next; /* Its kind is CYCLE_NONE while nothing is due. */
    int status;
    bool has_error, is_quitting, has_warned;
};

static void show_state(struct watcher *watcher, bool is_new)
{
    AUTO_BUFFER line = {0};
    const char *text = watcher->keys.is_open && isatty(STDIN_FILENO)
                           ? "watching for changes: a runs all tests, f the failures, q quits"
                           : "watching for changes";
    terminal_add(&watcher->terminal, &line, STYLE_FAINT, text);
    if (watcher->terminal.interactive) {
        terminal_set_status(&watcher->terminal, line.data);
    } else if (is_new) {
        buffer_add_char(&line, '\n');
        terminal_print(&watcher->terminal, &line);
    }
}

static void start_next(uv_timer_t *settle);

static void ask_for(struct watcher *watcher, enum cycle_kind kind, uint64_t delay_ms)
{
    uint64_t now_ms = uv_now(&watcher->loop);
    if (watcher->next.kind == CYCLE_NONE)
        watcher->first_event_ms = now_ms;
    watcher->next.kind = LARGER(watcher->next.kind, kind);
    bool has_waited = now_ms - watcher->first_event_ms > LONGEST_SETTLE_MS;
    if (!watcher->pid && !watcher->is_quitting && watcher->next.kind != CYCLE_NONE)
        uv_timer_start(&watcher->settle, start_next, has_waited ? 0 : delay_ms, 0);
}

static bool is_own_output(const char *path)
{
    struct stat file, stream;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (stat(path, &file) == 0 && fstat(fd, &stream) == 0 && file.st_ino == stream.st_ino &&
            file.st_dev == stream.st_dev)
            return true;
    return false;
}

static struct echo *echo_of(struct watcher *watcher, const char *path)
{
    struct echo *echo = map_get(&watcher->echoes, path);
    if (!echo) {
        echo = xcalloc(1, sizeof *echo + strlen(path) + 1);
        map_put(&watcher->echoes, memcpy(echo->path, path, strlen(path)), echo);
    }
    return echo;
}

/* A file that changes in cycle after cycle asks for one more only while those find real news. */
static void weigh_echo(struct watcher *watcher, const struct echo *echo, bool had_sure_news)
{
    if (map_get(&watcher->report.written, echo->path) ||
        (echo->cycles >= MOST_ECHOES && !had_sure_news))
        return;
    watcher->next.follows_save |= echo->cycles == 1;
    ask_for(watcher, CYCLE_PROBE, SETTLE_MS);
}

static void file_changed(void *context, const char *path)
{
    struct watcher *watcher = context;
    if (is_own_output(path))
        return;
    struct echo *echo = map_get(&watcher->echoes, path);
    bool is_late = echo && echo->last_cycle == watcher->cycles &&
                   uv_now(&watcher->loop) < watcher->cycle_end_ms + ECHO_MS;
    if (watcher->pid) {
        echo = echo_of(watcher, path);
        echo->cycles += echo->last_cycle != watcher->cycles;
        echo->last_cycle = watcher->cycles;
    } else if (is_late) {
        weigh_echo(watcher, echo, false);
    } else {
        if (echo)
            echo->cycles = 0;
        cycle_report_disown(&watcher->report, path);
        watcher->next.follows_save = true;
        ask_for(watcher, CYCLE_PROBE, SETTLE_MS);
    }
}

/* Returns whether there is a new one. */
static bool update_folders(struct watcher *watcher)
{
    bool has_new = folders_update(&watcher->folders);
    if (watcher->folders.error && !watcher->has_warned)
        command_warn("--watch misses some folders: %s; raise the sysctl fs.inotify.%s",
                     uv_strerror(watcher->folders.error),
                     watcher->folders.error == UV_ENOSPC ? "max_user_watches"
                                                         : "max_user_instances");
    watcher->has_warned = watcher->folders.error != 0;
    return has_new;
}

static void quit(struct watcher *watcher)
{
    watcher->is_quitting = true;
    uv_timer_stop(&watcher->settle);
    if (!watcher->pid)
        uv_stop(&watcher->loop);
}

/* Folders that only the run has shown to matter may have changed before they were watched. */
static void take_report(struct watcher *watcher, int status)
{
    watcher->status = status;
    watcher->has_error = !cycle_report_read(&watcher->report, &watcher->report_bytes);
    for (size_t i = 0; i < watcher->report.used.count; i++)
        folders_add_used(&watcher->folders, watcher->report.used.items[i]);
    string_list_release(&watcher->report.used);
    if (update_folders(watcher))
        ask_for(watcher, CYCLE_PROBE, 0);
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void end_cycle(struct watcher *watcher)
{
    int wait_status = 0;
    TEMP_FAILURE_RETRY(waitpid(watcher->pid, &wait_status, 0));
    int status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                        : EXIT_SIGNAL_BASE + WTERMSIG(wait_status);
    bool had_news = status != CYCLE_HAD_NO_NEWS;
    watcher->pid = 0;
    watcher->cycle_end_ms = uv_now(&watcher->loop);
    if (had_news && !watcher->is_quitting)
        take_report(watcher, status);
    buffer_release(&watcher->report_bytes);
    /* With nothing to build, a first cycle that fails has met a mistake in the command. */
    if (watcher->is_quitting ||
        (watcher->cycles == 1 && watcher->has_error && watcher->folders.builds.count == 0)) {
        quit(watcher);
        return;
    }
    bool had_sure_news = had_news && !watcher->has_error && !watcher->report.has_doubt;
    for (size_t i = 0; i < watcher->echoes.capacity; i++) {
        const struct echo *echo = watcher->echoes.entries[i].value;
        if (echo && echo->last_cycle == watcher->cycles)
            weigh_echo(watcher, echo, had_sure_news);
    }
    show_state(watcher, had_news);
    ask_for(watcher, CYCLE_NONE, 0);
}

static void read_cycle(uv_poll_t *pipe, int status, int events)
{
    struct watcher *watcher = pipe->data;
    char bytes[1 << 16];
    int fd = -1;
    (void)status, (void)events;
    uv_fileno((uv_handle_t *)pipe, &fd);
    ssize_t count = read(fd, bytes, sizeof bytes);
    if (count > 0)
        buffer_add(&watcher->report_bytes, bytes, (size_t)count);
    if (count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR)))
        return;
    uv_close((uv_handle_t *)pipe, free_handle);
    close(fd);
    end_cycle(watcher);
}

static void start_next(uv_timer_t *settle)
{
    struct watcher *watcher = settle->data;
    struct cycle cycle = {watcher->next.kind, watcher->next.follows_save, watcher->has_error,
                          &watcher->report, &watcher->terminal};
    int fd;
    watcher->next = (struct cycle){0};
    update_folders(watcher);
    watcher->cycles++;
    if (cycle.kind == CYCLE_PROBE)
        terminal_set_status(&watcher->terminal, "checking...");
    watcher->pid = cycle_start(&cycle, watcher->options, &fd);
    if (watcher->pid < 0) {
        command_warn("cannot start a run: %s", strerror(errno));
        watcher->pid = 0;
        watcher->status = EXIT_NO_ANSWER;
        quit(watcher);
        return;
    }
    uv_poll_t *pipe = xcalloc(1, sizeof *pipe);
    uv_poll_init(&watcher->loop, pipe, fd);
    pipe->data = watcher;
    uv_poll_start(pipe, UV_READABLE, read_cycle);
}

static void key_pressed(void *context, char key)
{
    struct watcher *watcher = context;
    if (key == 'a' || key == 'f')
        ask_for(watcher, key == 'a' ? CYCLE_ALL : CYCLE_FAILED, 0);
    if (key == 'q' && watcher->pid)
        kill(-watcher->pid, SIGINT);
    if (key == 'q')
        quit(watcher);
}

static void suspend(struct watcher *watcher)
{
    keys_give_back_terminal(&watcher->keys);
    if (watcher->pid)
        kill(-watcher->pid, SIGTSTP);
    raise(SIGSTOP);
    if (watcher->pid)
        kill(-watcher->pid, SIGCONT);
    keys_take_terminal(&watcher->keys);
    if (!watcher->pid)
        show_state(watcher, false);
}

static void obey_signals(uv_async_t *handle)
{
    struct watcher *watcher = handle->data;
    if (signals_take_pause())
        suspend(watcher);
    if (watcher->passed_signals == signals_stop_count())
        return;
    watcher->passed_signals = signals_stop_count();
    if (watcher->pid)
        kill(-watcher->pid, signals_last_stop());
    quit(watcher);
}

static void wake_loop(void *handle)
{
    uv_async_send(handle);
}

static void add_first_folders(struct watcher *watcher)
{
    const struct options *options = watcher->options;
    const struct string_list *paths =
        options->paths.count > 0 ? &options->paths : &options->operands;
    AUTO_FREE char *given = options->config ? xstrdup(options->config) : config_find();
    AUTO_FREE char *config = path_absolute(given ? given : "harness.json");
    folders_add_used(&watcher->folders, config);
    for (size_t i = 0; i < paths->count; i++)
        folders_add_tree(&watcher->folders, paths->items[i]);
    if (paths->count == 0)
        folders_add_tree(&watcher->folders, options->root ? options->root : config);
}

static void close_watcher(struct watcher *watcher)
{
    AUTO_BUFFER nothing = {0};
    terminal_print(&watcher->terminal, &nothing);
    signals_release();
    keys_close(&watcher->keys);
    folders_close(&watcher->folders);
    uv_close((uv_handle_t *)&watcher->settle, NULL);
    uv_close((uv_handle_t *)&watcher->signalled, NULL);
    uv_run(&watcher->loop, UV_RUN_DEFAULT);
    uv_loop_close(&watcher->loop);
    cycle_report_release(&watcher->report);
    map_release_with_values(&watcher->echoes);
}

int watch_command(const struct options *options)
{
    struct watcher watcher = {options, .status = EXIT_SIGNAL_BASE + SIGINT};
    struct error error;
    int status = options->debug ? 0 : uv_loop_init(&watcher.loop);
    if (options->debug)
        error_set(&error, "--watch and --debug both need the terminal; give one of them");
    else if (status < 0)
        error_set(&error, "cannot start the event loop: %s", uv_strerror(status));
    if (options->debug || status < 0)
        return command_fail(&error);
    watcher.terminal = terminal_open(reports_console_stream(&options->reports));
    watcher.folders = (struct folders){&watcher.loop, file_changed, &watcher};
    uv_timer_init(&watcher.loop, &watcher.settle);
    uv_async_init(&watcher.loop, &watcher.signalled, obey_signals);
    watcher.settle.data = watcher.signalled.data = &watcher;
    signals_catch(wake_loop, &watcher.signalled);
    keys_open(&watcher.keys, &watcher.loop, key_pressed, &watcher);
    add_first_folders(&watcher);
    ask_for(&watcher, CYCLE_CHANGED, 0);
    uv_run(&watcher.loop, UV_RUN_DEFAULT);
    close_watcher(&watcher);
    return signals_first_stop() ? EXIT_SIGNAL_BASE + signals_first_stop() : watcher.status;
}
