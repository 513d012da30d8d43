/* What state.py needs in C. */
#include "agent/state/state.h"

#include "agent/export.h"
#include "agent/state/changes.h"

AGENT_EXPORT void harness_python_end_noting(void)
{
    state_end();
}

AGENT_EXPORT int harness_python_note_state(const char *kind, const char *name, const char *location,
                                           int weight, uint64_t digest)
{
    return changes_record(kind, name, location, (enum wire_weight)weight, digest);
}

AGENT_EXPORT void harness_python_note_limit(const char *left_out)
{
    changes_record_limit(left_out);
}

AGENT_EXPORT void harness_python_show_hidden_files(void)
{
    state_show_hidden_files();
}

/* An object, its type's tp_traverse, and a digest of the addresses that it refers to. */
struct row {
    uint64_t object, traverse, digest;
};

static int add_referent(void *referent, void *digest)
{
    *(uint64_t *)digest = digest_add(*(uint64_t *)digest, (uintptr_t)referent);
    return 0;
}

/* Returns the first row from `start` on whose digest has changed, or `count`. With `remembers`, it
 * takes the digests instead. */
AGENT_EXPORT int harness_python_find_changed(struct row *rows, int start, int count, int remembers)
{
    typedef int traversal(uintptr_t object, int (*visit)(void *, void *), void *context);
    for (int i = start; i < count; i++) {
        uint64_t digest = 1;
        ((traversal *)(uintptr_t)rows[i].traverse)((uintptr_t)rows[i].object, add_referent,
                                                   &digest);
        if (remembers)
            rows[i].digest = digest;
        else if (rows[i].digest != digest)
            return i;
    }
    return count;
}
