#include "cli/order/order_log.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define GTEST_RUN "[ RUN      ] "
#define PYTEST_START " test session starts "

enum {
    MOST_WORKERS = 10000
};

static void add_spelling(struct order_log *log, char *spelling, struct test **entry)
{
    string_list_add_owned(&log->spellings, spelling);
    map_put(&log->by_name, spelling, entry);
}

/* pytest's JUnit has "tests.test_ops.TestConv.test_pads" for the node id
 * "tests/test_ops.py::TestConv::test_pads". */
static char *dotted(const char *node_id)
{
    struct buffer name = {0};
    const char *file_end = strstr(node_id, ".py::"), *parameters = strchrnul(file_end, '[');
    for (const char *next = node_id; *next; next++) {
        if (next == file_end)
            next += strlen(".py");
        bool is_separator = next < parameters && (*next == '/' || text_starts_with(next, "::"));
        buffer_add_char(&name, is_separator ? '.' : *next);
        next += is_separator && *next == ':';
    }
    return buffer_detach(&name);
}

static void add_spellings(struct order_log *log, struct test **entry)
{
    const struct test *test = *entry;
    map_put(&log->by_name, test->name, entry);
    map_put(&log->by_name, test->key, entry);
    map_put(&log->by_name, test->id, entry);
    const char *file_end = strstr(test->key, ".py::");
    /* pytest prints paths from where it was started, which may be below its root. */
    for (const char *path = test->key; file_end && path < file_end;
         path = strchrnul(path, '/') + 1) {
        map_put(&log->by_name, path, entry);
        add_spelling(log, dotted(path), entry);
    }
}

void order_log_open(struct order_log *log, const struct test_list *tests,
                    const struct program *preferred)
{
    *log = (struct order_log){.tests = tests};
    for (int is_preferred = 0; is_preferred < 2; is_preferred++)
        for (size_t i = tests->count; i-- > 0;)
            if ((tests->items[i]->suite->program == preferred) == is_preferred)
                add_spellings(log, &tests->items[i]);
}

bool order_log_knows(const struct order_log *log, const char *name)
{
    return map_get(&log->by_name, name) != NULL;
}

struct mention *order_log_add(struct order_log *log, const char *name)
{
    struct test **entry = map_get(&log->by_name, name);
    if (!entry) {
        log->unknown++;
        return NULL;
    }
    ARRAY_PUSH(log, (struct mention){.test = (size_t)(entry - log->tests->items),
                                     .process = log->process,
                                     .seed = log->seed});
    return &log->items[log->count - 1];
}

static char *after_mark(char *line, const char *mark)
{
    char *at = strstr(line, mark);
    return at ? at + strlen(mark) : NULL;
}

struct console_reading {
    struct order_log *log;
    uint32_t next_seed;
    size_t running; /* Its mention's number from 1, or 0. */
};

/* A test counts as failed until it is seen to end otherwise, since a crash prints nothing. */
static void read_gtest_line(struct console_reading *reading, char *line)
{
    struct order_log *log = reading->log;
    const char *seed = after_mark(line, "Randomizing tests' orders with a seed of ");
    const char *name = after_mark(line, GTEST_RUN);
    if (seed) {
        reading->next_seed = (uint32_t)strtoul(seed, NULL, 10);
    } else if (strstr(line, "[==========] Running ")) {
        log->process++;
        log->seed = reading->next_seed;
        reading->next_seed = 0;
    } else if (name) {
        struct mention *mention = order_log_add(log, name);
        reading->running = mention ? log->count : 0;
        if (mention)
            mention->failed = true;
    } else if (reading->running &&
               (strstr(line, "[       OK ] ") || strstr(line, "[  SKIPPED ] "))) {
        log->items[reading->running - 1].failed = false;
        reading->running = 0;
    } else if (strstr(line, "[  FAILED  ] ")) {
        reading->running = 0;
    }
}

/* A node id may hold blanks and may start with folders above the root, so this takes the longest
 * known name around the line's first "::". */
static char *find_node_id(const struct order_log *log, const char *line)
{
    const char *separator = strstr(line, "::"), *start = separator;
    while (start > line && start[-1] != ' ')
        start--;
    for (; start < separator; start = strchrnul(start, '/') + 1) {
        char *name = xstrdup(start);
        for (char *end = strchr(name, '\0'); end; end = strrchr(name, ' ')) {
            *end = '\0';
            if (order_log_knows(log, name))
                return name;
        }
        free(name);
    }
    return NULL;
}

static void read_pytest_line(struct console_reading *reading, char *line)
{
    struct order_log *log = reading->log;
    const char *worker = after_mark(line, "[gw"), *separator = strstr(line, ".py::");
    if (strstr(line, PYTEST_START))
        log->process += MOST_WORKERS;
    if (!separator)
        return;
    const char *verdict = strstr(line, "FAILED") ? strstr(line, "FAILED") : strstr(line, "ERROR");
    if (verdict && verdict < separator &&
        !worker) /* The summary at the end is in no run's order. */
        return;
    AUTO_FREE char *name = find_node_id(log, line);
    struct mention *mention = name ? order_log_add(log, name) : NULL;
    log->unknown += !name && (verdict || strstr(line, "PASSED"));
    if (!mention)
        return;
    mention->failed = verdict != NULL;
    if (worker)
        mention->process += 1 + (unsigned)strtoul(worker, NULL, 10);
}

static void read_name_line(struct console_reading *reading, char *line)
{
    const char *name = order_log_knows(reading->log, line) ? line : line + strspn(line, " \t");
    if (*name)
        order_log_add(reading->log, name);
}

void order_log_read_text(struct order_log *log, const char *text)
{
    void (*read_line)(struct console_reading *, char *) = read_name_line;
    struct console_reading reading = {.log = log};
    AUTO_BUFFER plain = {0};
    text_add_printable(&plain, text); /* Drops the colours. */
    if (!plain.data)
        return;
    bool is_pytest = strstr(plain.data, ".py::") &&
                     (strstr(plain.data, PYTEST_START) || strstr(plain.data, " PASSED") ||
                      strstr(plain.data, " FAILED"));
    bool has_python = false;
    for (size_t i = 0; i < log->tests->count; i++)
        has_python |= strstr(log->tests->items[i]->key, ".py::") != NULL;
    if (is_pytest && has_python)
        read_line = read_pytest_line;
    else if (strstr(plain.data, GTEST_RUN))
        read_line = read_gtest_line;
    for (char *rest = plain.data, *line; (line = strsep(&rest, "\n"));) {
        for (size_t end = strlen(line);
             end > 0 && strchr(" \t", line[end - 1]) && !order_log_knows(log, line);)
            line[--end] = '\0';
        read_line(&reading, line);
    }
}

void order_log_release(struct order_log *log)
{
    free(log->items);
    map_release(&log->by_name);
    string_list_release(&log->spellings);
}
