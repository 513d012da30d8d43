/* For end-to-end tests, which run the real program and look at what it left. Each test starts in
 * an empty folder of its own, so declare suites with CLI_SUITE(name). Nothing here is ever freed.
 */
#pragma once

#include "base/macro.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <string.h>
#include <sys/types.h>

#define CLI_SUITE(name) TestSuite(name, .init = enter_test_folder, .fini = leave_test_folder)
void enter_test_folder(void);
void leave_test_folder(void);

/* A test that takes seconds, or needs more than ci/packages/quickstart.txt. With
 * --disable-extended-tests it is not part of the suite. A file of such tests is listed apart in
 * local.am instead. */
#ifdef EXTENDED_TESTS
#define ExtendedTest Test
#else
/* Being inline, it makes no code, so it may call helpers that this build leaves out. */
#define ExtendedTest(suite, name) __attribute__((unused)) static inline void suite##_##name(void)
#endif

struct run {
    int status;      /* As a shell gives it: 128+N for a signal. */
    char *out, *err; /* Standard output and standard error. */
    long max_rss_kib;
    json_t *json; /* results.json, if this command wrote it. */
    pid_t pid;
    time_t older_results; /* The mark of the results.json that was there before. */
};

/* Runs a shell command. `harness` is on its PATH, $FIXTURES is the folder of the built fixtures,
 * and $SOURCE and $BUILD are the tops of the two trees. */
struct run shell(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((warn_unused_result));

/* Runs a shell command that only prepares a test, and must succeed. */
#define prepare(...) assert_exit(shell(__VA_ARGS__), 0)

/* The same in two steps. With `exec harness ...`, the pid is harness's own. */
struct run shell_start(const char *format, ...) PRINTF_LIKE(1, 2);
void shell_wait(struct run *run);

/* Runs `harness --json results.json` with these further shell words. */
struct run harness(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((warn_unused_result));
struct run harness_start(const char *format, ...) PRINTF_LIKE(1, 2);

/* Preloads this library of suites/fixtures/runner/ into the commands that follow. */
void preload(const char *library);

/* The entry of `tests` with this name or id. Fails the test if there is none. */
json_t *test_named(const struct run *run, const char *name);
size_t test_count(const struct run *run);
json_int_t summary_count(const struct run *run, const char *status);

/* A string field, or "" if it is absent. */
const char *text_of(const json_t *object, const char *key);

void write_file(const char *path, const char *text);
char *read_file(const char *path);
json_t *read_json(const char *path);

/* Only a test that is about to fail waits this long. */
enum {
    PATIENCE_SECONDS = 90
};

/* Each of these fails the test when its patience runs out. The condition is a shell command. */
void wait_for_file(const char *path);
void wait_until(const char *format, ...) PRINTF_LIKE(1, 2);

/* Waits until the process sleeps. harness then has acted on all that it has heard. */
void wait_until_idle(pid_t pid);

/* One of the process's children, or 0. */
pid_t child_of(pid_t parent);

/* How many processes that this test started, however indirectly, are still alive after waiting up
 * to `seconds` for them to end. */
int survivors(double seconds);

/* Writes a harness.json with a short limit for only those fixtures that never end, so that a busy
 * machine changes no verdict. */
void limit_the_faults_that_hang(void);

/* Skips the test unless the shell command succeeds. Under `ci/test --full` it fails instead. */
void require(const char *command, const char *what);

/* Skips the test except under `ci/test --full`. */
void slow_test(void);

/* The folder that ci/conda-env makes of these words. This makes the test slow. */
const char *conda_prefix(const char *words);

/* These are macros so that a failure gives the caller's line. Each evaluates its arguments once. */
#define assert_exit(ran, expected)                                                       \
    do {                                                                                 \
        struct run run_ = (ran);                                                         \
        int expected_ = (expected);                                                      \
        cr_assert_eq(run_.status, expected_, "exit status %d, not %d\n%.4000s\n%.4000s", \
                     run_.status, expected_, run_.out, run_.err);                        \
    } while (0)
#define assert_contains(text, part)                                                         \
    do {                                                                                    \
        const char *text_ = (text), *part_ = (part);                                        \
        cr_assert(*part_ &&strstr(text_, part_), "\"%s\" is missing from:\n%.4000s", part_, \
                  text_);                                                                   \
    } while (0)
#define assert_lacks(text, part)                                                                 \
    do {                                                                                         \
        const char *text_ = (text), *part_ = (part);                                             \
        cr_assert_null(strstr(text_, part_), "\"%s\" should not be in:\n%.4000s", part_, text_); \
    } while (0)
#define expect_status_of(entry, expected)                                             \
    do {                                                                              \
        const json_t *entry_ = (entry);                                               \
        const char *status_ = (expected);                                             \
        cr_expect_str_eq(text_of(entry_, "status"), status_, "%s is %s, not %s: %s",  \
                         text_of(entry_, "name"), text_of(entry_, "status"), status_, \
                         text_of(entry_, "message"));                                 \
    } while (0)
#define assert_ending_of(entry, status, part)              \
    do {                                                   \
        const json_t *ended_ = (entry);                    \
        expect_status_of(ended_, status);                  \
        assert_contains(text_of(ended_, "message"), part); \
    } while (0)
#define assert_status(run, name, status) expect_status_of(test_named(&(run), name), status)
#define assert_ending(run, name, status, part) \
    assert_ending_of(test_named(&(run), name), status, part)
