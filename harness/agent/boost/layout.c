#include "agent/boost/layout.h"

#include "agent/image.h"
#include "agent/lasting.h"
#include "agent/nearby.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define NO_UNIT 0xFFFFFFFFUL

enum {
    FIRST_CASE_ID = 0x10000,
    SUITE_TYPE = 0x10,
    NEAR_STACK_BYTES = 16 * 1024,
    RUN_STARTS = 0, /* These three are places among an observer's methods. */
    UNIT_ENDS = 4,
    UNIT_IS_SKIPPED = 5,
    LAST_WORDS_OF_STATE = 24,
    CALLBACK_BYTES = 32,
    OBSERVER_METHODS = 32 /* More than any version has. */
};

struct unit_node {
    struct node node;
    unsigned long id;
    struct unit *unit;
};

struct observer_node {
    struct node node;
    const void *observer;
};

/* framework::state. */
struct state {
    char *master;
    struct vector open_suites;
    unsigned long current_unit;
    struct tree units;
    unsigned long next_case_id, next_suite_id;
    bool is_running;
    struct tree observers;
    struct vector context;
    int context_index;
    struct tree global_fixtures;
};

static struct state *state;
static struct observer_node *own_observer;
static void (*at_start)(void);

/* From libstdc++. */
static void *(*allocate)(size_t size);
static void (*release)(void *memory);
static void (*insert)(bool on_the_left, struct node *node, struct node *parent,
                      struct node *header);

static struct {
    struct unit **items; /* By id, and so with the suites first. */
    size_t count;
} units;

static bool try_state(void *place)
{
    struct state *found = place;
    if (found->current_unit == NO_UNIT && found->next_case_id >= FIRST_CASE_ID &&
        found->next_suite_id < FIRST_CASE_ID && is_tree(&found->units) &&
        is_tree(&found->observers) && is_tree(&found->global_fixtures))
        state = found;
    return state != NULL;
}

bool layout_find_state(void)
{
    if (state)
        return true;
    allocate = dlsym(RTLD_DEFAULT, "_Znwm");
    release = dlsym(RTLD_DEFAULT, "_ZdlPv");
    insert =
        dlsym(RTLD_DEFAULT, "_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_");
    dlerror();
    if (allocate && release && insert)
        image_search_variables(sizeof *state, try_state);
    return state != NULL;
}

bool layout_has_global_fixtures(void)
{
    return state->observers.count + state->global_fixtures.count > 0;
}

/* One of an observer's methods gives its priority. The others return nothing. */
static int come_first(void)
{
    return INT_MIN;
}

/* The framework's own first observer is a variable of the function that starts a run. */
static bool is_first_observer(void **const *observer)
{
    const char *const *type = (*observer)[-1];
    uintptr_t distance = (uintptr_t)observer - (uintptr_t)__builtin_frame_address(0);
    return type ? strstr(type[1], "framework_init_observer") != NULL : distance < NEAR_STACK_BYTES;
}

/* It says whether an observer has failed, and in some versions only its own start initialises it.
 */
static void start_first_observer(const struct node *node)
{
    if (!node)
        return;
    void **const *observer = ((const struct observer_node *)node)->observer;
    if (node != &own_observer->node && is_first_observer(observer))
        ((void (*)(const void *, unsigned long, unsigned long))(*observer)[RUN_STARTS])(observer, 0,
                                                                                        0);
    start_first_observer(node->left);
    start_first_observer(node->right);
}

static void observe_start(void)
{
    start_first_observer(state->observers.header.parent);
    at_start();
}

void layout_observe(void (*start_run)(void), unit_event *end_unit, unit_event *skip_unit)
{
    static void *methods[OBSERVER_METHODS], *observer = methods;
    for (size_t i = 0; i < OBSERVER_METHODS; i++)
        methods[i] = (void *)come_first;
    methods[RUN_STARTS] = (void *)observe_start;
    methods[UNIT_ENDS] = (void *)end_unit;
    methods[UNIT_IS_SKIPPED] = (void *)skip_unit;
    at_start = start_run;
    own_observer = allocate(sizeof *own_observer);
    own_observer->observer = &observer;
    insert(true, &own_observer->node, state->observers.header.left, &state->observers.header);
    state->observers.count++;
}

void layout_drop_other_observers(void)
{
    struct node *before = lasting_memory(2, sizeof *before); /* For a leak checker. */
    before[0] = state->observers.header;
    before[1] = own_observer->node;
    tree_hold_only(&state->observers, &own_observer->node);
}

/* The state ends with a stream_holder. That shares an object with a callback and then the file. */
void layout_keep_report_open(void)
{
    struct holder {
        char *shared, *counter, *stream;
    } copy;
    for (size_t i = 0; i < LAST_WORDS_OF_STATE; i++) {
        struct holder *holder = (struct holder *)((char **)(state + 1) + i);
        if (nearby_read(holder, &copy, sizeof copy) && copy.counter && copy.shared > copy.counter &&
            copy.shared <= copy.counter + CALLBACK_BYTES &&
            copy.stream == copy.shared + CALLBACK_BYTES) {
            holder->counter = NULL;
            return;
        }
    }
}

static void add_units(const struct node *node)
{
    if (!node)
        return;
    add_units(node->left);
    if (((const struct unit_node *)node)->unit)
        units.items[units.count++] = ((const struct unit_node *)node)->unit;
    add_units(node->right);
}

static bool is_master(const struct unit *address)
{
    static const char kind[] = "module";
    struct unit master;
    char text[sizeof kind];
    return nearby_read(address, &master, sizeof master) && master.type == SUITE_TYPE &&
           master.parent_id == NO_UNIT && nearby_read(master.type_name.begin, text, sizeof text) &&
           memcmp(text, kind, sizeof kind) == 0 && is_string(&master.name) &&
           master.default_status <= ENABLED && master.fixtures.begin <= master.fixtures.end &&
           master.fixtures.end <= master.fixtures.room_end;
}

struct unit *layout_read_tree(void)
{
    /* A suite starts with the address of its virtual table. */
    struct unit *master = state->master ? (struct unit *)(state->master + sizeof(void *)) : NULL;
    if (!is_master(master))
        return NULL;
    units.items = lasting_memory(state->units.count, sizeof(struct unit *));
    units.count = 0;
    add_units(state->units.header.parent);
    return master;
}

void layout_each_unit(void (*visit)(struct unit *unit, void *context), void *context)
{
    for (size_t i = 0; i < units.count; i++)
        visit(units.items[i], context);
}

static int compare_id(const void *id, const void *unit)
{
    unsigned long wanted = *(const unsigned long *)id, found = (*(struct unit *const *)unit)->id;
    return (wanted > found) - (wanted < found);
}

struct unit *layout_parent(const struct unit *unit)
{
    struct unit **found =
        bsearch(&unit->parent_id, units.items, units.count, sizeof(struct unit *), compare_id);
    return found ? *found : NULL;
}

bool layout_is_current(const struct unit *unit)
{
    return state->current_unit == unit->id;
}

struct unit *layout_unit_at(const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length), *name = slash ? slash + 1 : path;
    const struct unit *parent = slash ? layout_unit_at(path, (size_t)(slash - path))
                                      : (struct unit *)(state->master + sizeof(void *));
    size_t name_length = (size_t)(path + length - name);
    for (size_t i = 0; parent && i < units.count; i++) {
        struct unit *unit = units.items[i];
        if (unit->parent_id == parent->id && unit->name.length == name_length &&
            memcmp(unit->name.text, name, name_length) == 0)
            return unit;
    }
    return NULL;
}

static void do_nothing(void) {}

/* A test_unit_fixture has two destructors, and then these. */
static const void *make_fixture(void (*set_up)(void), void (*tear_down)(void))
{
    struct {
        void *table;
        void (*methods[4])(void);
    } *fixture = lasting_memory(1, sizeof *fixture);
    fixture->table = (void *)fixture->methods;
    fixture->methods[0] = fixture->methods[1] = do_nothing;
    fixture->methods[2] = set_up;
    fixture->methods[3] = tear_down;
    return fixture;
}

void layout_add_fixture(struct unit *suite, void (*set_up)(void), void (*tear_down)(void))
{
    struct fixture_pointer *old = suite->fixtures.begin;
    size_t count = (size_t)((struct fixture_pointer *)suite->fixtures.end - old);
    struct fixture_pointer *pointers = allocate((count + 1) * sizeof *pointers);
    for (size_t i = 0; i < count; i++)
        pointers[i] = old[i];
    pointers[count] = (struct fixture_pointer){make_fixture(set_up, tear_down)};
    release(old);
    suite->fixtures = (struct vector){pointers, pointers + count + 1, pointers + count + 1};
}

void layout_drop_fixtures(struct unit *suite)
{
    for (struct fixture_pointer *each = suite->fixtures.begin; each != suite->fixtures.end; each++)
        each->fixture = make_fixture(do_nothing, do_nothing);
}
