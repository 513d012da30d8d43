/* Makes a Criterion suite of the registry. */
#include "opinfo/checks.h"
#include "opinfo/description.h"
#include "opinfo/findings.h"
#include "opinfo/registry.h"

#include <criterion/criterion.h>
#include <criterion/internal/ordered-set.h>
#include <stdlib.h>
#include <string.h>

/* harness recognises a statically linked suite by this section. Criterion ignores a NULL in it. */
__attribute__((section("cr_tst"), used)) static struct criterion_test *no_test;

/* Criterion's runner starts the program anew for a test, and hands over nothing but its name. */
static void run_named_check(void)
{
    const char *name = criterion_current_test->name, *slash = strchrnul(name, '/');
    opinfo_check(criterion_current_test->category,
                 dtype_named(text("%.*s", (int)(slash - name), name)), slash + 1);
}

static void run_test(void)
{
    criterion_internal_test_setup();
    criterion_internal_test_main(run_named_check);
    criterion_internal_test_teardown();
}

struct added {
    struct added *next; /* The list keeps them reachable for leak checkers. */
    struct criterion_test_extra_data data;
    char id[];
};

static void add_test(struct criterion_test_set *tests, const struct opinfo *op,
                     enum opinfo_dtype dtype, const char *check)
{
    static struct added *all;
    const char *id = text("%s/%s/%s", op->name, format_of(dtype)->name, check);
    struct added *added = checked(calloc(1, sizeof *added + strlen(id) + 1));
    memcpy(added->id, id, strlen(id) + 1);
    added->data = (struct criterion_test_extra_data){
        .identifier_ = added->id, .file_ = op->file, .line_ = op->line};
    added->next = all;
    all = added;
    criterion_register_test(tests, &(struct criterion_test){added->id + strlen(op->name) + 1,
                                                            op->name, run_test, &added->data});
}

/* Steps through the operators that have tests, with their back ends started. */
static bool next_operator(size_t *index, struct opinfo *op)
{
    for (const struct opinfo *found; (found = registry_operator((*index)++));) {
        if (found->level < 0)
            continue;
        *op = op_completed(found);
        struct opinfo_backend backend = op_backend(op);
        if (backend.start)
            backend.start();
        return true;
    }
    return false;
}

void opinfo_add_tests(struct criterion_test_set *tests)
{
    struct opinfo op;
    struct check check;
    for (size_t index = 0; next_operator(&index, &op); scratch_release())
        for (size_t i = 0; check_at(i, &check); i++)
            for (unsigned dtype = 1; dtype < 1 << DTYPE_COUNT; dtype <<= 1)
                if (op_has_test(&op, dtype, &check))
                    add_test(tests, &op, dtype, check.name);
}

struct cell {
    int tests;
    bool xfail, skip;
};

static struct cell cell_for(const struct opinfo *op, const struct check *check)
{
    struct cell cell = {0};
    for (unsigned dtype = 1; dtype < 1 << DTYPE_COUNT; dtype <<= 1) {
        if (!op_has_test(op, dtype, check))
            continue;
        cell.tests++;
        for (size_t i = 0; op->known && op->known[i]; i++)
            if (op->known[i]->skip ? known_reaches(op->known[i], op, dtype, check)
                                   : known_applies(op->known[i], op, dtype, check->name))
                *(op->known[i]->skip ? &cell.skip : &cell.xfail) = true;
    }
    return cell;
}

static int column_width(const struct check *check)
{
    return strlen(check->name) < 4 ? 5 : (int)strlen(check->name) + 1;
}

static int print_row(FILE *stream, const struct opinfo *op, int name_width)
{
    struct check check;
    int total = 0;
    fprintf(stream, "%-*s", name_width, op->name);
    for (size_t i = 0; check_at(i, &check); i++) {
        struct cell cell = cell_for(op, &check);
        const char *shown = text("%s%s%d", cell.xfail ? "x" : "", cell.skip ? "s" : "", cell.tests);
        fprintf(stream, "%*s", column_width(&check), cell.tests ? shown : "-");
        total += cell.tests;
    }
    fputc('\n', stream);
    return total;
}

void opinfo_print_coverage(FILE *stream)
{
    struct opinfo op;
    struct check check;
    int name_width = (int)strlen("operator"), operators = 0, tests = 0;
    for (size_t index = 0; next_operator(&index, &op); operators++)
        if ((int)strlen(op.name) > name_width)
            name_width = (int)strlen(op.name);
    fprintf(stream, "%-*s", name_width, "operator");
    for (size_t i = 0; check_at(i, &check); i++)
        fprintf(stream, "%*s", column_width(&check), check.name);
    fputc('\n', stream);
    for (size_t index = 0; next_operator(&index, &op); scratch_release())
        tests += print_row(stream, &op, name_width);
    fprintf(stream,
            "%d operator%s, %d tests. A cell counts dtypes; x marks an expected failure and s a "
            "skip.\n",
            operators, operators == 1 ? "" : "s", tests);
}

/* Prints the tests like Criterion's --list, which would leave out those that were added. */
static void print_list(const struct criterion_test_set *tests)
{
    FOREACH_SET(struct criterion_suite_set * suite, tests->suites)
    {
        size_t left = suite->tests ? suite->tests->size : 0;
        if (left == 0)
            continue;
        printf("%s: %zu test%s\n", suite->suite.name, left, left == 1 ? "" : "s");
        FOREACH_SET(struct criterion_test * each, suite->tests)
        printf("%s %s\n", --left ? "|--" : "`--", each->name);
    }
}

static bool has_argument(char **arguments, const char *words)
{
    while (*++arguments)
        if (has_word(words, *arguments))
            return true;
    return false;
}

/* This is weak, so that a suite may have a main of its own. */
__attribute__((weak)) int main(int argc, char **argv)
{
    if (has_argument(argv, "--coverage")) {
        opinfo_print_coverage(stdout);
        return fflush(stdout) != 0 || ferror(stdout);
    }
    struct criterion_test_set *tests = criterion_initialize();
    opinfo_add_tests(tests);
    int status = 0;
    if (has_argument(argv, "--list -l"))
        print_list(tests);
    else if (criterion_handle_args(argc, argv, true))
        status = !criterion_run_all_tests(tests);
    criterion_finalize(tests);
    return status;
}
