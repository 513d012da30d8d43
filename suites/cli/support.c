#include "support.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define HARNESS "rm -f results.json; exec harness --json results.json "

enum {
    POLL_US = 5000
};

static char *folder;

void enter_test_folder(void)
{
    /* What a CI system or a terminal sets would change what harness does. */
    static const char *const inherited[] = {"GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "NO_COLOR"};
    const char *temporary = getenv("TMPDIR");
    AUTO_FREE char *pattern = xformat("%s/cli.XXXXXX", temporary ? temporary : "/tmp");
    cr_assert_not_null(mkdtemp(pattern));
    folder = realpath(pattern, NULL);
    cr_assert_eq(chdir(folder), 0);
    AUTO_FREE char *path = xformat(BUILD_DIR "/harness:%s", getenv("PATH"));
    setenv("PATH", path, 1);
    setenv("BUILD", BUILD_DIR, 1);
    setenv("SOURCE", SOURCE_DIR, 1);
    setenv("FIXTURES", BUILD_DIR "/suites/fixtures", 1);
    setenv("XDG_STATE_HOME", xformat("%s/.state", folder), 1);
    setenv("PYTHONDONTWRITEBYTECODE", "1", 1);
    for (size_t i = 0; i < ARRAY_SIZE(inherited); i++)
        unsetenv(inherited[i]);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

void leave_test_folder(void)
{
    file_remove_tree(folder);
}

static char *stream_path(pid_t pid, const char *stream)
{
    return xformat("%s/.%s.%d", folder, stream, pid);
}

static void redirect(int fd, const char *path, int flags)
{
    int opened = open(path, flags, 0644);
    dup2(opened, fd);
    close(opened);
}

/* Commands read the results.json of earlier ones, so it stays. It gets a time that no new file has
 * and no earlier file had, by which a command's own results are told from it. */
static time_t mark_results(void)
{
    static time_t marks;
    struct stat file;
    if (stat("results.json", &file) < 0)
        return 0;
    if (file.st_mtime <= marks)
        return file.st_mtime;
    struct timespec mark = {.tv_sec = ++marks};
    cr_assert_eq(utimensat(AT_FDCWD, "results.json", (struct timespec[]){mark, mark}, 0), 0);
    return marks;
}

static struct run start(const char *prefix, const char *format, va_list arguments)
{
    AUTO_FREE char *words = NULL;
    cr_assert_geq(vasprintf(&words, format, arguments), 0);
    AUTO_FREE char *command = xformat("%s%s", prefix, words);
    struct run run = {.older_results = mark_results()};
    run.pid = fork();
    if (run.pid == 0) {
        redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
        redirect(STDOUT_FILENO, stream_path(getpid(), "out"), O_WRONLY | O_CREAT | O_APPEND);
        redirect(STDERR_FILENO, stream_path(getpid(), "err"), O_WRONLY | O_CREAT | O_APPEND);
        execlp("bash", "bash", "-c", command, NULL);
        _exit(127);
    }
    cr_assert_gt(run.pid, 0);
    return run;
}

static char *take_stream(pid_t pid, const char *stream)
{
    AUTO_FREE char *path = stream_path(pid, stream);
    char *text = read_file(path);
    unlink(path);
    return text;
}

void shell_wait(struct run *run)
{
    int status;
    struct rusage usage;
    cr_assert_eq(wait4(run->pid, &status, 0, &usage), run->pid);
    run->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    run->max_rss_kib = usage.ru_maxrss;
    run->out = take_stream(run->pid, "out");
    run->err = take_stream(run->pid, "err");
    if (mark_results() != run->older_results)
        run->json = json_load_file("results.json", 0, NULL);
}

struct run shell_start(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct run run = start("", format, arguments);
    va_end(arguments);
    return run;
}

struct run shell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct run run = start("", format, arguments);
    va_end(arguments);
    shell_wait(&run);
    return run;
}

struct run harness_start(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct run run = start(HARNESS, format, arguments);
    va_end(arguments);
    return run;
}

struct run harness(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct run run = start(HARNESS, format, arguments);
    va_end(arguments);
    shell_wait(&run);
    return run;
}

void preload(const char *library)
{
    setenv("LD_PRELOAD", xformat(BUILD_DIR "/suites/fixtures/runner/%s", library), 1);
    setenv("ASAN_OPTIONS", "verify_asan_link_order=0", 1);
}

const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

size_t test_count(const struct run *run)
{
    cr_assert_not_null(run->json, "no valid results.json\n%.4000s\n%.4000s", run->out, run->err);
    return json_array_size(json_object_get(run->json, "tests"));
}

json_t *test_named(const struct run *run, const char *name)
{
    for (size_t i = 0, count = test_count(run); i < count; i++) {
        json_t *test = json_array_get(json_object_get(run->json, "tests"), i);
        if (strcmp(text_of(test, "name"), name) == 0 || strcmp(text_of(test, "id"), name) == 0)
            return test;
    }
    cr_assert_fail("the results have no test %s\n%.4000s\n%.4000s", name, run->out, run->err);
    return NULL;
}

json_int_t summary_count(const struct run *run, const char *status)
{
    json_t *count = json_object_get(json_object_get(run->json, "summary"), status);
    cr_assert(json_is_integer(count), "the summary has no count of %s\n%s", status, run->err);
    return json_integer_value(count);
}

void write_file(const char *path, const char *text)
{
    struct error error;
    struct buffer contents = {(char *)text, strlen(text), 0};
    cr_assert(file_write(path, &contents, &error), "%s", error.message);
}

char *read_file(const char *path)
{
    struct error error;
    struct buffer contents = {0};
    cr_assert(file_read(path, SIZE_MAX / 2, &contents, &error), "%s", error.message);
    return buffer_detach(&contents);
}

json_t *read_json(const char *path)
{
    json_error_t error;
    json_t *json = json_load_file(path, 0, &error);
    cr_assert_not_null(json, "%s:%d: %s", path, error.line, error.text);
    return json;
}

void wait_for_file(const char *path)
{
    int64_t deadline = clock_now_us() + PATIENCE_SECONDS * SECOND_US;
    while (access(path, F_OK) < 0) {
        cr_assert_lt(clock_now_us(), deadline, "%s never appeared", path);
        usleep(POLL_US);
    }
}

void wait_until(const char *format, ...)
{
    AUTO_FREE char *condition = NULL;
    va_list arguments;
    va_start(arguments, format);
    cr_assert_geq(vasprintf(&condition, format, arguments), 0);
    va_end(arguments);
    struct run run = shell("until %s; do ((SECONDS < %d)) || exit; sleep 0.01; done", condition,
                           PATIENCE_SECONDS);
    cr_assert_eq(run.status, 0, "it never came true that %s\n%.4000s", condition, run.err);
}

void wait_until_idle(pid_t pid)
{
    wait_until("grep -q '^State:.S' /proc/%d/status", pid);
}

pid_t child_of(pid_t parent)
{
    struct run run = shell("grep -ls '^PPid:.%d$' /proc/[0-9]*/status | cut -d/ -f3", parent);
    return (pid_t)strtol(run.out, NULL, 10);
}

int survivors(double seconds)
{
    int64_t deadline = clock_now_us() + (int64_t)(seconds * SECOND_US);
    for (;;) {
        pid_t pid = waitpid(-1, NULL, WNOHANG);
        if (pid < 0)
            return 0;
        if (pid == 0 && clock_now_us() >= deadline)
            break;
        if (pid == 0)
            usleep(POLL_US);
    }
    struct run listed = shell("grep -ls '^PPid:.%d$' /proc/[0-9]*/status | wc -l", getpid());
    return (int)LARGER(strtol(listed.out, NULL, 10) - 1, 1);
}

void limit_the_faults_that_hang(void)
{
    write_file("harness.json",
               "{\"rules\": [{\"match\": [\"*loops_forever\", \"*and_loops\", \"*stops_itself\", "
               "\"fault: hangs\"], \"timeout\": 0.3}]}");
}

void require(const char *command, const char *what)
{
    if (shell("%s", command).status == 0)
        return;
    cr_assert_null(getenv("HARNESS_TEST_FULL"), "needs %s", what);
    cr_skip_test("needs %s", what);
}

void slow_test(void)
{
    if (!getenv("HARNESS_TEST_FULL"))
        cr_skip_test("slow: runs under ci/test --full");
}

const char *conda_prefix(const char *words)
{
    slow_test();
    require("command -v micromamba", "micromamba");
    struct run made =
        shell("set -e; prefix=$(\"$SOURCE\"/ci/conda-env %s); printf %%s \"$prefix\"", words);
    assert_exit(made, 0);
    cr_assert_str_not_empty(made.out, "%s", made.err);
    return made.out;
}
