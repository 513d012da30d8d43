#include "cli/log_driver_options.h"

#include <stdlib.h>
#include <string.h>

enum {
    TEST_NAME,
    LOG_FILE,
    TRS_FILE,
    COLOUR,
    EXPECT_FAILURE,
    HARD_ERRORS,
    SKIPPED_LOGS,
    OPTION_COUNT
};

static const char *const names[] = {[TEST_NAME] = "--test-name",
                                    [LOG_FILE] = "--log-file",
                                    [TRS_FILE] = "--trs-file",
                                    [COLOUR] = "--color-tests",
                                    [EXPECT_FAILURE] = "--expect-failure",
                                    [HARD_ERRORS] = "--enable-hard-errors",
                                    [SKIPPED_LOGS] = "--collect-skipped-logs",
                                    NULL};

static bool is(const char *value, const char *word)
{
    return value && strcmp(value, word) == 0;
}

bool log_driver_options_take(int *argc, char **argv, struct log_driver_options *driver)
{
    const char *values[OPTION_COUNT] = {0};
    AUTO_FREE char **kept = xcalloc((size_t)*argc + 1, sizeof *kept);
    int count = 0;
    bool is_command = false;
    for (int i = 0; i < *argc; i++) {
        unsigned option;
        is_command |= is(argv[i], "--");
        if (!is_command && i + 1 < *argc && choice_parse(names, argv[i], &option))
            values[option] = argv[++i];
        else
            kept[count++] = argv[i];
    }
    if (!values[TEST_NAME] || !values[LOG_FILE] || !values[TRS_FILE])
        return false;
    *driver = (struct log_driver_options){values[TEST_NAME],
                                          values[LOG_FILE],
                                          values[TRS_FILE],
                                          is(values[COLOUR], "yes"),
                                          is(values[EXPECT_FAILURE], "yes"),
                                          !is(values[HARD_ERRORS], "no"),
                                          !is(values[SKIPPED_LOGS], "no")};
    *argc = count;
    memcpy(argv, kept, ((size_t)count + 1) * sizeof *argv);
    return true;
}
