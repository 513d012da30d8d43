/* Shared by the tests of hunt and bisect. */
#pragma once

#include "support.h"

#include <stdbool.h>

#define ORDER_FIXTURE(name) "\"$FIXTURES\"/order/" name ".suite"
#define NO_BUDGET "--budget 0.001 "
#define ANY_BUDGET "--budget 100000 "

/* Runs harness with these shell words, of which the first is the command. `json` is its findings.
 */
struct run search(const char *command, const char *format, ...) PRINTF_LIKE(2, 3);

size_t finding_count(const struct run *run);

/* `key` is "covered" or "total". */
json_int_t pair_count(const struct run *run, const char *key);
bool search_is_complete(const struct run *run);

/* Checks the kind and the culprits, given as names joined by "+", and returns the finding. */
json_t *assert_finding(const struct run *run, const char *name, const char *kind,
                       const char *culprits);

/* Runs the finding's command, which must fail and print `shown`. */
void assert_reproduces(const json_t *finding, const char *shown);

/* Checks that these names, joined by "+", are the finding's confirmed state. Returns the first. */
json_t *assert_cause(const json_t *finding, const char *names);

/* Checks that one of the first `places` entries of the finding's state has this name; returns it.
 */
json_t *assert_state(const json_t *finding, const char *name, size_t places);
