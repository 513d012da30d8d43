/* libFuzzer's entry, for the target that $FUZZ_TARGET names. */
#include "../suites/unit/fuzz_targets.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const char *bytes, size_t length)
{
    const char *name = getenv("FUZZ_TARGET");
    const struct fuzz_target *target = fuzz_targets;
    while (target->name && !(name && strcmp(target->name, name) == 0))
        target++;
    if (!target->name)
        abort();
    target->accepts(bytes, length);
    return 0;
}
