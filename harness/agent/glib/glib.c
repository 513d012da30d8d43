/* GLib's GTest. The agent stands in front of the functions that run a tree of tests, and gives the
 * real one a tree of stand-ins. While a test runs, the root has its own children back, since
 * g_test_trap_subprocess looks for its test there. */
#include "agent/export.h"
#include "agent/glib/verdict.h"
#include "agent/handover.h"
#include "agent/lasting.h"

#include <signal.h>
#include <string.h>

struct list {
    void *item;
    struct list *next;
};

/* GTestSuite. */
struct suite {
    char *name;
    struct children {
        struct list *suites, *cases;
    } children;
};

typedef void test_function(void *fixture, const void *data);

/* GTestCase. */
struct test_case {
    char *name;
    unsigned fixture_size;
    test_function *set_up, *body, *tear_down;
    void *data;
};

/* A suite, with the way to it from the root. */
struct branch {
    const struct suite *suite;
    const struct branch *parent;
    char *path;
};

static struct {
    struct suite *(*create_suite)(const char *name);
    struct test_case *(*create_case)(const char *name, size_t fixture_size, const void *data,
                                     test_function *set_up, test_function *body,
                                     test_function *tear_down);
    void (*add_suite)(struct suite *suite, struct suite *child);
    void (*add_case)(struct suite *suite, struct test_case *child);
} glib;

static struct suite *root;
static volatile struct children hidden; /* The root's other children. A leak checker reads this. */

static void swap_children(void)
{
    struct children shown = root->children;
    root->children = hidden;
    hidden = shown;
}

static void offer_tests(const struct suite *suite, const struct branch *parent)
{
    const char *above = parent ? parent->path : "";
    struct branch *branch = lasting_memory(1, sizeof *branch);
    *branch =
        (struct branch){suite, parent, lasting_memory(strlen(above) + strlen(suite->name) + 2, 1)};
    stpcpy(stpcpy(stpcpy(branch->path, above), *suite->name ? "/" : ""), suite->name);
    for (const struct list *each = suite->children.cases; each; each = each->next) {
        const struct test_case *test = each->item;
        handover_offer(test, "%s/%s", branch->path, test->name)->group = branch;
    }
    for (const struct list *each = suite->children.suites; each; each = each->next)
        offer_tests(each->item, branch);
}

static struct suite *add_suite(struct suite *parent, const char *name)
{
    struct suite *suite = glib.create_suite(*name ? name : "-");
    if (!*name)
        suite->name[0] = '\0';
    glib.add_suite(parent, suite);
    return suite;
}

/* GLib runs a suite's cases before its suites. So each test gets new suites, to keep the order. */
static struct suite *add_branch(const struct branch *branch)
{
    return branch->parent ? add_suite(add_branch(branch->parent), branch->suite->name) : root;
}

static struct suite *add_place(const struct offer *offer)
{
    struct suite *suite = add_branch(offer->group);
    return suite == root && root->children.suites ? add_suite(root, "") : suite;
}

/* Listing. GLib applies its own filters to the stand-ins. */

static void list_test(void *fixture, const void *offer)
{
    (void)fixture;
    handover_list(offer, NULL, 0);
}

static void add_listers(void)
{
    size_t count;
    const struct offer *offers = handover_offers(&count);
    struct suite *place = NULL;
    for (const struct offer *offer = offers; offer < offers + count; offer++) {
        const char *name = ((const struct test_case *)offer->test)->name;
        struct test_case *lister = glib.create_case(name, 0, offer, NULL, list_test, NULL);
        if (lister->body != list_test || lister->data != offer || strcmp(lister->name, name) != 0)
            handover_refuse("it uses a GLib that harness is not tested with");
        if (offer == offers || offer->group != offer[-1].group)
            place = add_place(offer);
        glib.add_case(place, lister);
    }
}

/* Running. A stand-in's data is its choice. */

static void call(test_function *function, void *fixture, const struct test_case *test)
{
    if (function)
        function(test->fixture_size > 0 ? fixture : test->data, test->data);
}

static void set_up(void *fixture, const void *data)
{
    struct choice *choice = (struct choice *)data;
    const struct test_case *test = choice->offer->test;
    swap_children();
    handover_begin_test(choice);
    call(test->set_up, fixture, test);
}

static void run_body(void *fixture, const void *data)
{
    const struct test_case *test = ((const struct choice *)data)->offer->test;
    call(test->body, fixture, test);
}

static void tear_down(void *fixture, const void *data)
{
    struct choice *choice = (struct choice *)data;
    const struct test_case *test = choice->offer->test;
    const char *message;
    if (!choice->has_begun || choice->has_ended) /* GLib also calls this when it frees a test. */
        return;
    call(test->tear_down, fixture, test);
    enum wire_outcome outcome = glib_verdict_read(&message);
    if (outcome == WIRE_FAILED) /* Without --keep-going, GLib aborts next. */
        handover_record(choice, RECORD_EXPECT_SIGNAL, SIGABRT, NULL, 0);
    handover_end_test(choice, outcome, message);
    swap_children();
}

static void add_stand_ins(const struct choices *choices)
{
    for (size_t i = 0; i < choices->count; i++) {
        const struct offer *offer = choices->items[i].offer;
        const struct test_case *test = offer->test;
        glib.add_case(add_place(offer),
                      glib.create_case(test->name, test->fixture_size, &choices->items[i], set_up,
                                       run_body, tear_down));
    }
}

static void replace_tests(struct suite *given)
{
    glib.create_suite = handover_find(GLIB_LIBRARY, "g_test_create_suite");
    glib.create_case = handover_find(GLIB_LIBRARY, "g_test_create_case");
    glib.add_suite = handover_find(GLIB_LIBRARY, "g_test_suite_add_suite");
    glib.add_case = handover_find(GLIB_LIBRARY, "g_test_suite_add");
    if (root)
        handover_refuse("its main runs its tests more than once");
    if (!glib_verdict_find())
        handover_refuse("it uses a GLib that harness is not tested with");
    root = given;
    offer_tests(root, NULL);
    swap_children();
    if (handover_is_listing())
        add_listers();
    else
        add_stand_ins(handover_choose());
}

AGENT_EXPORT int g_test_run(void);
AGENT_EXPORT int g_test_run_suite(struct suite *suite);

int g_test_run(void)
{
    int (*run)(void) = handover_find(GLIB_LIBRARY, "g_test_run");
    struct suite *(*get_root)(void) = handover_find(GLIB_LIBRARY, "g_test_get_root");
    if (!handover_begin(GLIB_FORK_POINT))
        return run();
    replace_tests(get_root());
    int status = run();
    handover_end();
    return status;
}

int g_test_run_suite(struct suite *suite)
{
    int (*run)(struct suite *) = handover_find(GLIB_LIBRARY, "g_test_run_suite");
    if (!handover_begin(GLIB_FORK_POINT))
        return run(suite);
    replace_tests(suite);
    int failures = run(suite);
    swap_children(); /* main frees this one. */
    handover_end();
    return failures;
}
