#include "cli/order/order_log.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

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
    log->longest_key = LARGER(log->longest_key, strlen(test->key));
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

void order_log_release(struct order_log *log)
{
    free(log->items);
    map_release(&log->by_name);
    string_list_release(&log->spellings);
}
