/* Shared by the tests of pytest suites. */
#pragma once

#include "support.h"

/* Skips the test unless Debian's Python has this module. */
void require_python_module(const char *module);

/* Makes a Python that has pytest the active environment of the commands that follow. */
void enter_pytest_folder(void);
#define PYTEST_SUITE(name) TestSuite(name, .init = enter_pytest_folder, .fini = leave_test_folder)

/* Copies the files of suites/fixtures/pytest/NAME into the test's folder. */
void copy_pytest_fixture(const char *name);

/* Fails the test unless each suite ran with this isolation. */
void assert_isolation(const struct run *run, const char *expected);
