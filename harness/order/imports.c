#include "order/imports.h"

#include "order/conclusion.h"
#include "order/lab_opening.h"

static bool may_depend_on_imports(const struct process_lab *lab,
                                  const struct conclusion *conclusion)
{
    const struct test *test = lab->tests.items[conclusion->test];
    const struct program *program = test->suite->program;
    bool has_one_verdict =
        conclusion->kind == FINDING_ALWAYS_FAILS ||
        (conclusion->kind == FINDING_NONE && lab->records[conclusion->test].has_passed);
    return has_one_verdict && lab->ordering.imports_all_files && program->listed.suites.count > 1 &&
           test->settings->isolate == ISOLATE_FORK && program->launch.mode == LAUNCH_FORK;
}

/* A new process imports the files of its tests, so one test stands for each other file. */
static struct test_list one_for_each_file(const struct search *search, struct test *test)
{
    struct test_list tests = {0};
    AUTO_MAP files = {0};
    map_put(&files, test->suite->id, test);
    for (size_t i = 0; i < search->tests.count; i++) {
        struct test *other = search->tests.items[i];
        if (!tests_can_share(test, other) || map_get(&files, other->suite->id))
            continue;
        map_put(&files, other->suite->id, other);
        ARRAY_PUSH(&tests, other);
    }
    ARRAY_PUSH(&tests, test);
    return tests;
}

static bool bisect_files(struct process_lab *lab, bool fails_in_forks)
{
    size_t test = lab->tests.count - 1;
    enum status alone = process_lab_run_alone(lab, test);
    bool differs = fails_in_forks ? alone == STATUS_PASSED : status_is_failure(alone);
    if (!differs && !lab->lab.stopped)
        return false;
    AUTO_ORDER all = order_declared(lab->tests.count);
    struct conclusion conclusion = bisect(
        &lab->lab, &(struct bisect_request){.test = test, .start = &all, .alone_before = alone});
    bool is_explained = conclusion.kind == FINDING_VICTIM || conclusion.kind == FINDING_BRITTLE ||
                        conclusion.kind == FINDING_UNFINISHED;
    if (is_explained)
        conclusions_report(lab, &conclusion, 1);
    order_release(&conclusion.culprits);
    return is_explained;
}

bool imports_explain(struct process_lab *forks, const struct conclusion *conclusion)
{
    if (!may_depend_on_imports(forks, conclusion))
        return false;
    struct process_lab lab;
    process_lab_open(&lab, forks->search,
                     one_for_each_file(forks->search, forks->tests.items[conclusion->test]), false);
    lab.tries_imports = true;
    bool is_explained = bisect_files(&lab, conclusion->kind == FINDING_ALWAYS_FAILS);
    process_lab_release(&lab);
    return is_explained;
}
