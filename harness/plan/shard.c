#include "plan/shard.h"

#include "adapter/adapter.h"
#include "base/clock.h"
#include "base/hash.h"
#include "model/family.h"
#include "plan/shard_balance.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Without timings, programs are divided until there are about this many parts per shard. */
    UNTIMED_PARTS_PER_SHARD = 8,
    /* Added to each test's time, so that tests that take no time are spread out too. */
    TEST_OVERHEAD_US = 200
};

/* Stands for all programs with one id. Nodes that must share a shard use their leader's bundle. */
struct node {
    struct bundle bundle;
    struct node *leader; /* NULL for a leader. */
    size_t test_count;   /* How many of the bundle's tests are timed. */
    int64_t tests_us;    /* Their time, without shared set-up. */
    bool is_interpreted, has_user, is_needed;
};

struct shard_plan {
    unsigned shard; /* From 0. */
    const struct timings *timings;
    struct program_list programs; /* Borrowed, sorted by id. */
    struct node *nodes;
    size_t node_count;
    struct map nodes_by_id;
};

static struct node *node_of(const struct shard_plan *plan, const struct program *program)
{
    return map_get(&plan->nodes_by_id, program->id);
}

static struct node *leader_of(struct node *node)
{
    while (node->leader)
        node = node->leader;
    return node;
}

static int compare_programs(const void *left, const void *right)
{
    return strcmp((*(struct program *const *)left)->id, (*(struct program *const *)right)->id);
}

static void make_nodes(struct shard_plan *plan, const struct program_list *programs)
{
    for (size_t i = 0; i < programs->count; i++)
        ARRAY_PUSH(&plan->programs, programs->items[i]);
    ARRAY_SORT(&plan->programs, compare_programs);
    plan->nodes = xcalloc(programs->count, sizeof *plan->nodes);
    for (size_t i = 0; i < programs->count; i++) {
        const struct program *program = plan->programs.items[i];
        struct node *node = node_of(plan, program);
        bool has_namesake = node != NULL;
        if (!node)
            node = &plan->nodes[plan->node_count++];
        node->bundle.name = program->id;
        node->bundle.is_whole =
            has_namesake || program->declared.is_linked || program->adapter->runs_whole;
        node->is_interpreted |= program->found.inputs.count > 0;
        map_put(&plan->nodes_by_id, program->id, node);
    }
}

static void join(struct node *one, struct node *other)
{
    struct node *a = leader_of(one), *b = leader_of(other);
    if (a != b)
        LARGER(a, b)->leader = SMALLER(a, b);
}

/* A set-up or clean-up belongs where its first user does. Other users' shards run it as well. */
static void join_helpers(const struct shard_plan *plan, struct node *user,
                         const struct program_list *helpers)
{
    for (size_t i = 0; i < helpers->count; i++) {
        struct node *helper = node_of(plan, helpers->items[i]);
        if (helper && !helper->has_user) {
            helper->has_user = true;
            join(user, helper);
        }
    }
}

/* A test that is to run after another may well need what that one leaves behind. */
static void join_linked(const struct shard_plan *plan)
{
    for (size_t i = 0; i < plan->programs.count; i++) {
        const struct program *program = plan->programs.items[i];
        join_helpers(plan, node_of(plan, program), &program->declared.set_ups);
        join_helpers(plan, node_of(plan, program), &program->declared.clean_ups);
    }
    for (size_t i = 0; i < plan->programs.count; i++) {
        const struct program_list *after = &plan->programs.items[i]->declared.after;
        struct node *node = node_of(plan, plan->programs.items[i]);
        for (size_t j = 0; !node->has_user && j < after->count; j++) {
            struct node *earlier = node_of(plan, after->items[j]);
            if (earlier && !earlier->has_user)
                join(node, earlier);
        }
    }
}

static int64_t cost_of(const struct timed_test *test)
{
    return SMALLER(test->duration_us, LONGEST_TIMING_US) + TEST_OVERHEAD_US;
}

static void add_timings(const struct shard_plan *plan)
{
    for (size_t i = 0; plan->timings && i < plan->timings->suites.count; i++) {
        const struct timed_suite *suite = plan->timings->suites.items[i];
        struct node *node = map_get(&plan->nodes_by_id, timed_suite_program(suite));
        if (!node)
            continue;
        node = leader_of(node);
        node->bundle.startup_us += SMALLER(suite->startup_us, LONGEST_TIMING_US);
        for (size_t j = 0; j < suite->tests.count; j++) {
            const struct timed_test *test = suite->tests.items[j];
            node->tests_us += cost_of(test);
            if (test->steps.count > 0)
                group_tree_add(&node->bundle.groups, test, cost_of(test));
            else
                ARRAY_PUSH(&node->bundle.tests, cost_of(test));
        }
        node->test_count += suite->tests.count;
    }
}

/* A program without timings is given the average cost. It may be large, so it is divided if there
 * are few programs. One that collects source files holds a whole tree, and is always divided. */
static void guess_untimed(const struct shard_plan *plan, unsigned shard_count)
{
    int64_t timed = 0, cost = 0;
    size_t divisible = 0;
    for (size_t i = 0; i < plan->node_count; i++) {
        struct node *node = &plan->nodes[i];
        timed += node->test_count > 0;
        cost += node->test_count > 0 ? bundle_cost_us(&node->bundle) : 0;
        divisible += !node->bundle.is_whole;
    }
    size_t parts = (size_t)UNTIMED_PARTS_PER_SHARD * shard_count;
    size_t shares = SMALLER((parts + divisible - 1) / LARGER(divisible, 1), shard_count);
    for (size_t i = 0; i < plan->node_count; i++) {
        struct node *node = &plan->nodes[i];
        struct bundle *bundle = &leader_of(node)->bundle;
        /* A program that started but had no test selected costs only its start-up. */
        if (leader_of(node)->test_count > 0 || bundle->startup_us > 0)
            continue;
        ARRAY_PUSH(&bundle->tests,
                   timed > 0 ? SMALLER(cost / timed, LONGEST_TIMING_US) : SECOND_US);
        bundle->equal_shares = 1;
        if (!bundle->is_whole)
            bundle->equal_shares = node->is_interpreted ? shard_count : (unsigned)shares;
    }
}

static void balance(const struct shard_plan *plan, unsigned shard_count)
{
    struct bundle_list bundles = {0};
    for (size_t i = 0; i < plan->node_count; i++)
        if (!plan->nodes[i].leader)
            ARRAY_PUSH(&bundles, &plan->nodes[i].bundle);
    balance_shards(&bundles, shard_count);
    free(bundles.items);
}

static bool owns_part(const struct shard_plan *plan, const struct program *program)
{
    return bundle_has_share(&leader_of(node_of(plan, program))->bundle, plan->shard);
}

static void need_helpers(const struct shard_plan *plan, const struct program *program)
{
    const struct program_list *lists[] = {&program->declared.set_ups, &program->declared.clean_ups};
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++) {
            struct node *helper = node_of(plan, lists[i]->items[j]);
            if (helper && !helper->is_needed) {
                helper->is_needed = true;
                need_helpers(plan, lists[i]->items[j]);
            }
        }
    }
}

static uint64_t digest_texts(const struct string_list *texts, uint64_t seed)
{
    uint64_t digest = seed;
    for (size_t i = 0; i < texts->count; i++)
        digest += hash_text(texts->items[i], seed);
    return hash_text("", digest);
}

/* The digest covers the shares too, so that two releases that split differently are told apart. */
static uint64_t digest_plan(const struct shard_plan *plan, const struct shard *shard,
                            const struct selection *selection)
{
    uint64_t digest = shard->timings_digest + shard->total;
    digest = digest_texts(&selection->filters, digest);
    digest = digest_texts(&selection->excludes, digest);
    digest = digest_texts(&selection->exact, digest);
    digest = digest_texts(&selection->labels, digest);
    if (selection->excluded_labels.count > 0)
        digest = digest_texts(&selection->excluded_labels, digest);
    if (selection->nodes.count > 0)
        digest = digest_texts(&selection->nodes, digest);
    if (selection->keywords)
        digest = hash_text(selection->keywords, digest);
    if (selection->marks)
        digest = hash_text(selection->marks, digest + 1);
    for (size_t i = 0; i < plan->programs.count; i++) {
        const struct program *program = plan->programs.items[i];
        const struct bundle *bundle = &leader_of(node_of(plan, program))->bundle;
        digest = hash_text(program->id, digest) + group_tree_digest(&bundle->groups);
        for (size_t j = 0; j < bundle->shares.count; j++)
            digest = hash_text("", digest + bundle->shares.items[j].shard) +
                     (uint64_t)bundle->shares.items[j].work_us;
    }
    return digest;
}

struct shard_plan *shard_plan_new(struct shard *shard, const struct program_list *programs,
                                  const struct timings *timings, const struct selection *selection)
{
    struct shard_plan *plan = xcalloc(1, sizeof *plan);
    plan->shard = shard->index - 1;
    plan->timings = timings;
    make_nodes(plan, programs);
    join_linked(plan);
    add_timings(plan);
    guess_untimed(plan, shard->total);
    balance(plan, shard->total);
    for (size_t i = 0; i < programs->count; i++)
        if (owns_part(plan, programs->items[i]))
            need_helpers(plan, programs->items[i]);
    shard->timings_digest = timings ? timings_digest(timings) : 0;
    shard->plan_digest = digest_plan(plan, shard, selection);
    return plan;
}

bool shard_plan_starts(const struct shard_plan *plan, const struct program *program)
{
    return owns_part(plan, program) || node_of(plan, program)->is_needed;
}

struct card {
    const char *id;
    int64_t cost_us;
    size_t place;
    const struct group *placed; /* NULL unless the balance has given it a shard. */
};

static int compare_cards(const void *left, const void *right)
{
    const struct card *a = left, *b = right;
    return a->cost_us != b->cost_us ? COMPARE(b->cost_us, a->cost_us) : strcmp(a->id, b->id);
}

/* Sorts the tests from the longest down. A test without a timing is given the average, and one in a
 * group nothing, since its shard has paid for it already. */
static struct card *make_deck(const struct shard_plan *plan, const struct node *node,
                              const struct test_list *tests, int64_t *work_us)
{
    const struct bundle *bundle = &node->bundle;
    struct card *deck = xcalloc(tests->count, sizeof *deck);
    int64_t average = node->test_count > 0
                          ? node->tests_us / (int64_t)node->test_count
                          : bundle->work_us / (int64_t)LARGER(bundle->tests.count, 1);
    for (size_t i = 0; i < tests->count; i++) {
        const char *id = tests->items[i]->id;
        const struct timed_test *timed =
            plan->timings ? map_get(&plan->timings->tests_by_id, id) : NULL;
        const struct group *placed = map_get(&bundle->groups.tests_by_id, id);
        deck[i] = (struct card){id, placed ? 0 : timed ? cost_of(timed) : average, i, placed};
        *work_us += deck[i].cost_us;
    }
    array_sort(deck, tests->count, sizeof *deck, compare_cards);
    return deck;
}

/* Deals each test to the shard with the most room left, and sets other shards' tests to NULL. The
 * arithmetic is in integers, so that every machine gets the same answer. */
static void deal(const struct shard_plan *plan, const struct node *node, struct test_list *tests)
{
    const struct bundle *bundle = &node->bundle;
    size_t owners = bundle->shares.count, first = hash_text(bundle->name, 0) % owners;
    int64_t work = 0;
    AUTO_FREE struct card *deck = make_deck(plan, node, tests, &work);
    AUTO_FREE int64_t *room = xcalloc(owners, sizeof *room);
    for (size_t i = 0; i < owners; i++)
        room[i] = bundle->shares.items[i].work_us + (work - bundle->work_us) / (int64_t)owners;
    for (size_t i = 0; i < tests->count; i++) {
        size_t best = first;
        for (size_t step = 1; step < owners; step++)
            if (room[(first + step) % owners] > room[best])
                best = (first + step) % owners;
        /* On another machine an unsteady id may mean another case, so its family stays whole. */
        AUTO_FREE char *family =
            tests->items[deck[i].place]->has_unsteady_id ? family_of(deck[i].id) : NULL;
        best = family ? hash_text(family, 0) % owners : best;
        room[best] -= deck[i].cost_us;
        unsigned shard =
            deck[i].placed && !family ? deck[i].placed->shard : bundle->shares.items[best].shard;
        if (shard != plan->shard)
            tests->items[deck[i].place] = NULL;
    }
}

void shard_plan_narrow(const struct shard_plan *plan, const struct program *program,
                       struct test_list *tests)
{
    const struct node *node = leader_of(node_of(plan, program));
    if (!owns_part(plan, program))
        tests->count = 0;
    else if (node->bundle.shares.count > 1)
        deal(plan, node, tests);
    ARRAY_KEEP(tests, item != NULL);
}

void shard_plan_free(struct shard_plan *plan)
{
    if (!plan)
        return;
    for (size_t i = 0; i < plan->node_count; i++) {
        group_tree_release(&plan->nodes[i].bundle.groups);
        free(plan->nodes[i].bundle.tests.items);
        free(plan->nodes[i].bundle.shares.items);
    }
    free(plan->nodes);
    free(plan->programs.items);
    map_release(&plan->nodes_by_id);
    free(plan);
}
