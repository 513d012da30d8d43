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

struct run {
    int status;      /* As a shell gives it: 128+N for a signal. */
    char *out, *err; /* Standard output and standard error. */
    long max_rss_kib;
    json_t *json; /* results.json, if the command wrote it. */
    pid_t pid;
};

/* Runs a shell command. `harness` is on its PATH, $FIXTURES is the folder of the built fixtures,
 * and $SOURCE and $BUILD are the tops of the two trees. */
struct run shell(const char *format, ...) PRINTF_LIKE(1, 2);

/* The same in two steps. With `exec harness ...`, the pid is harness's own. */
struct run shell_start(const char *format, ...) PRINTF_LIKE(1, 2);
void shell_wait(struct run *run);

/* Runs `harness --json results.json` with these further shell words. */
struct run harness(const char *format, ...) PRINTF_LIKE(1, 2);

/* The entry of `tests` with this name or id. Fails the test if there is none. */
json_t *test_named(const struct run *run, const char *name);
size_t test_count(const struct run *run);
json_int_t summary_count(const struct run *run, const char *status);

/* A string field, or "" if it is absent. */
const char *text_of(const json_t *object, const char *key);

void write_file(const char *path, const char *text);
char *read_file(const char *path);
json_t *read_json(const char *path);

/* Fails the test if the file is not there within 30 seconds. */
void wait_for_file(const char *path);

/* How many processes that this test started, however indirectly, are still alive after waiting up
 * to `seconds` for them to end. */
int survivors(double seconds);

/* Skips the test unless the shell command succeeds. Under `ci/test --full` it fails instead. */
void require(const char *command, const char *what);

/* Skips the test except under `ci/test --full`. */
void slow_test(void);

#define assert_exit(run, expected)                                                                 \
    cr_assert_eq((run).status, expected, "exit status %d, not %d\n%.4000s\n%.4000s", (run).status, \
                 expected, (run).out, (run).err)
#define assert_contains(text, part) \
    cr_assert_not_null(strstr(text, part), "\"%s\" is missing from:\n%.4000s", part, text)
#define assert_lacks(text, part) \
    cr_assert_null(strstr(text, part), "\"%s\" should not be in:\n%.4000s", part, text)
#define assert_status(run, name, expected)                                                      \
    cr_expect_str_eq(text_of(test_named(&(run), name), "status"), expected,                     \
                     "%s is %s, not %s: %s", name, text_of(test_named(&(run), name), "status"), \
                     expected, text_of(test_named(&(run), name), "message"))
