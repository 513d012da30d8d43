#include "agent/check/layout.h"

#include "agent/lasting.h"
#include "agent/nearby.h"

#include <stdlib.h>
#include <string.h>

static bool is_readable(const void *address)
{
    char byte;
    return nearby_read(address, &byte, sizeof byte);
}

static bool is_list(const struct list *address)
{
    struct list list;
    return nearby_read(address, &list, sizeof list) && list.capacity > 0 &&
           (list.capacity & (list.capacity - 1)) == 0 && list.count <= list.capacity &&
           list.last == (int)list.count - 1 && is_readable(list.items);
}

static void try_runner(void *address, const uintptr_t *words, void *visit)
{
    struct runner runner;
    memcpy(&runner, words, sizeof runner);
    if (!runner.loggers && runner.fork_status <= FORK_NOTHING && runner.counts &&
        runner.suites != runner.results && is_list(runner.suites) && is_list(runner.results))
        ((void (*)(struct runner *))visit)(address);
}

void check_each_idle_runner(void (*visit)(struct runner *runner))
{
    nearby_each(try_runner, (void *)visit);
}

/* Before 0.13, a test had its function's address where it now has a struct's. */
static bool case_fits(const struct test_case *address)
{
    struct test_case copy;
    struct test_function function;
    if (!nearby_read(address, &copy, sizeof copy) || !is_list(copy.tests) ||
        !is_list(copy.set_ups) || !is_list(copy.tear_downs) || !is_list(copy.tags))
        return false;
    const struct added_test *first = copy.tests->count > 0 ? copy.tests->items[0] : NULL;
    return !first || (nearby_read(first->function, &function, sizeof function) &&
                      is_readable(function.name) && is_readable(function.file));
}

bool check_layout_fits(const struct runner *runner)
{
    for (size_t i = 0; i < runner->suites->count; i++) {
        const struct suite *suite = runner->suites->items[i];
        if (!is_list(suite->cases))
            return false;
        for (size_t j = 0; j < suite->cases->count; j++)
            if (!case_fits(suite->cases->items[j]))
                return false;
    }
    return true;
}

void check_list_append(struct list *list, void *item)
{
    if (list->count == list->capacity) {
        list->capacity *= 2;
        list->items = reallocarray(list->items, list->capacity, sizeof *list->items);
    }
    if (!list->items)
        abort();
    list->current = list->last = (int)list->count++;
    list->items[list->last] = item;
}

struct list *check_list_new(unsigned capacity)
{
    struct list *list = lasting_memory(1, sizeof *list);
    *list = (struct list){0, capacity, -1, -1, lasting_memory(capacity, sizeof *list->items)};
    return list;
}
