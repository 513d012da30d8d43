/* Catch2 2 copies its tests into a sorted list when it first needs that. */
#include "agent/catch_family/framework.h"
#include "agent/image.h"
#include "agent/std_layout.h"

enum {
    HEAP_ALIGNMENT = 16,
    HUB_WORDS = 16, /* The registry lies within this many of the start of its owner. */
    MOST_TRIES = 20000
};

/* ITestInvoker. */
struct invoker {
    void (*const *methods)(const struct invoker *self);
};

/* TestCase. */
struct test_case {
    struct string name, class_name, description;
    struct vector tags, lower_case_tags;
    const char *file;
    size_t line;
    int properties;
    const struct invoker *invoker;
    const void *counter;
};

/* TestRegistry, after its virtual table. */
struct tests {
    struct vector all;
    int sort_order;
    struct vector sorted;
};

static struct {
    struct tests *tests;
    const void *last_tried;
    unsigned tries;
    struct test_case *only;
    const struct invoker *invoker;
    volatile struct vector all, sorted; /* A leak checker reads these. */
} registry;

static bool is_test_case(const struct test_case *address)
{
    struct test_case copy;
    struct invoker invoker;
    char letter;
    return nearby_read(address, &copy, sizeof copy) && is_string(&copy.name) &&
           is_string(&copy.description) && nearby_read(copy.file, &letter, 1) &&
           nearby_read(copy.invoker, &invoker, sizeof invoker);
}

static bool are_tests(const struct tests *tests)
{
    uintptr_t bytes = (uintptr_t)tests->all.end - (uintptr_t)tests->all.begin;
    return !tests->sorted.begin && !tests->sorted.room_end &&
           tests->all.end <= tests->all.room_end && bytes % sizeof(struct test_case) == 0 &&
           bytes / sizeof(struct test_case) >= LEAST_TESTS_TO_HIDE &&
           is_test_case(tests->all.begin) &&
           is_test_case((const struct test_case *)tests->all.end - 1);
}

/* A variable points to the owner. */
static bool try_hub(void *place)
{
    char *hub = *(char **)place;
    uintptr_t words[HUB_WORDS];
    struct tests copy;
    if (!hub || (uintptr_t)hub % HEAP_ALIGNMENT != 0 || hub == registry.last_tried)
        return false;
    registry.last_tried = hub;
    bool is_read = nearby_read(hub, words, sizeof words);
    for (size_t i = 1; is_read && i + sizeof copy / sizeof *words <= HUB_WORDS; i++) {
        memcpy(&copy, words + i, sizeof copy);
        if (are_tests(&copy))
            registry.tests = (struct tests *)(hub + i * sizeof *words);
    }
    return registry.tests || ++registry.tries == MOST_TRIES;
}

static void find(void)
{
    image_search_variables(sizeof(void *), try_hub);
}

/* The running test stays in the short sorted list, so that one is never freed. */
static void show_others(void)
{
    if (!registry.only)
        return;
    registry.only->invoker = registry.invoker;
    registry.only = NULL;
    registry.sorted = registry.tests->sorted;
    registry.tests->sorted = (struct vector){0};
    registry.tests->all = registry.all;
}

static void invoke(const struct invoker *self)
{
    (void)self;
    show_others();
    registry.invoker->methods[0](registry.invoker);
}

static void hide_others(void *selection, const char *name)
{
    static void (*const methods[])(const struct invoker *) = {invoke};
    static const struct invoker stand_in = {methods};
    struct test_case *found = NULL;
    size_t length = strlen(name);
    (void)selection;
    if (!registry.tests)
        return;
    /* No two tests have one name. */
    for (struct test_case *each = registry.tests->all.begin;
         !found && each != registry.tests->all.end; each++)
        if (each->name.length == length && memcmp(each->name.text, name, length) == 0)
            found = each;
    if (!found)
        return;
    registry.only = found;
    registry.invoker = found->invoker;
    registry.all = registry.tests->all;
    found->invoker = &stand_in;
    registry.tests->all = (struct vector){found, found + 1, found + 1};
}

const struct registry catch2_v2_registry = {find, hide_others, show_others};
