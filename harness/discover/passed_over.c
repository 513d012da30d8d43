#include "discover/passed_over.h"

#include "base/text.h"

#include <stdlib.h>

void passed_over_add_unsplit(struct passed_over *passed, const char *framework, const char *id)
{
    size_t place = 0;
    while (place < passed->unsplit.count && passed->unsplit.items[place].framework != framework)
        place++;
    if (place == passed->unsplit.count)
        ARRAY_PUSH(&passed->unsplit, (struct unsplit_programs){framework});
    string_list_add(&passed->unsplit.items[place].ids, id);
}

static void describe(const struct string_list *ids, const char *thing, const char *clause,
                     const char *advice, struct string_list *notices)
{
    AUTO_BUFFER some = {0};
    text_add_some(&some, ids);
    if (ids->count > 0)
        string_list_format(notices, "passed over %zu %s%s %s: %s; %s", ids->count, thing,
                           text_plural(ids->count), clause, some.data, advice);
}

void passed_over_describe(const struct passed_over *passed, struct string_list *notices)
{
    if (passed->executables > 0)
        string_list_format(notices, "passed over %zu executable file%s", passed->executables,
                           passed->executables == 1 ? " that is not a test suite"
                                                    : "s that are not test suites");
    describe(&passed->prove_tests, "*.t file", "that prove would run",
             "name a file to run it, or exclude it", notices);
    describe(&passed->undeclared, "suite", "that `make check` does not run",
             "name a file to run it", notices);
    for (size_t i = 0; i < passed->unsplit.count; i++) {
        AUTO_FREE char *thing = xformat("%s program", passed->unsplit.items[i].framework);
        describe(&passed->unsplit.items[i].ids, thing, "that harness cannot split",
                 "to run one whole, name its file, or list it under \"suites\" in harness.json",
                 notices);
    }
}

void passed_over_release(struct passed_over *passed)
{
    string_list_release(&passed->prove_tests);
    string_list_release(&passed->undeclared);
    for (size_t i = 0; i < passed->unsplit.count; i++)
        string_list_release(&passed->unsplit.items[i].ids);
    free(passed->unsplit.items);
}
