/* Shared by the tests of `harness replay` and `harness op`. */
#pragma once

#include "support.h"

#define GRAPHS "\"$SOURCE\"/suites/fixtures/graphs/"
#define PYTHON "\"$VIRTUAL_ENV\"/bin/python3"
#define WRITE_ARCHIVE PYTHON " " GRAPHS "write_archive.py m.pt2"

/* For slow tests. Makes a Python with PyTorch the active environment: Debian's, or the one that
 * ci/slow/replay names. */
void enter_pytorch_folder(void);
#define PYTORCH_SUITE(name) TestSuite(name, .init = enter_pytorch_folder, .fini = leave_test_folder)

/* Whether that is PyTorch 2.0 or later, which has Inductor. */
bool has_inductor(void);

/* Writes graph.txt, whose forward() has these parameters and lines. The first line is line 2. */
void write_graph(const char *inputs, const char *lines);

/* Runs `harness replay --json results.json` on one thread, with these further shell words. */
struct run replay(const char *words);

/* The entry of `nodes` with this name. Fails the test if there is none. */
json_t *node_named(const struct run *run, const char *name);
double number_of(const json_t *object, const char *key);

/* Fails the test unless there are this many nodes, and each passed and has a time. */
void assert_all_timed(const struct run *run, size_t count);

#define assert_node(run, name, status, part) \
    assert_ending_of(node_named(&(run), name), status, part)
