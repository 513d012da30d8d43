#include "run/whole.h"

#include "adapter/adapter.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* Returns NULL if the listing is good. */
static char *reason_from(const struct job *listing)
{
    const struct program *program = listing->program;
    const char *error = listing->error;
    if (error && program->adapter->whole) {
        const char *rest = text_after(error, "cannot list its tests: ");
        rest = rest ? rest : error;
        return xformat("its tests cannot be listed (%.*s)", (int)strcspn(rest, "\n;"), rest);
    }
    if (error || program->listed.tests.count == 0)
        return xformat("it lists no %s tests", program->adapter->name);
    const struct declared_test *unlisted = program_find_unlisted(program);
    return unlisted ? xformat("it does not list the test of %s", unlisted->name) : NULL;
}

void whole_consider(struct job *listing, bool was_ended)
{
    struct program *program = listing->program;
    bool may_run_whole = program->adapter->whole || (program->declared.may_run_whole && !was_ended);
    if (may_run_whole && program->launch.after_listing != RUN_WHOLE) {
        AUTO_FREE char *reason = reason_from(listing);
        if (reason)
            launch_ask_for_whole(&program->launch, reason);
    }
    if (program->launch.after_listing != RUN_WHOLE)
        return;
    /* A program without tests of its framework has only its exit status to go by. */
    if (!listing->error && !program->declared.whole.protocol)
        program->declared.whole.protocol = adapter_for_any_program();
    string_list_release(&program->caveats);
    adapter_run_whole(program);
    program_list_whole(program);
    free(listing->error);
    listing->error = NULL;
}
