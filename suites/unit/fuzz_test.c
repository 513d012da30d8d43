/* Inputs named valid-* seed the fuzzer and must be accepted. The others are its finds, which once
 * broke a parser. All must be survived whole and cut short, which the sanitizers' build checks. */
#include "fuzz_targets.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <criterion/criterion.h>
#include <glob.h>

enum {
    CUTS = 20
};

static void replay(const struct fuzz_target *target, const char *path)
{
    AUTO_BUFFER input = {0};
    struct error error;
    cr_assert(file_read(path, 1 << 20, &input, &error), "%s", error.message);
    bool accepted = target->accepts(input.data, input.length);
    cr_expect(accepted || !text_starts_with(path_name(path), "valid-"), "%s is refused", path);
    for (size_t cut = 0; cut < CUTS; cut++)
        target->accepts(input.data, input.length * cut / CUTS);
}

Test(fuzz, every_kept_input_is_survived)
{
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        AUTO_FREE char *pattern = xformat(SOURCE_DIR "/suites/fixtures/fuzz/%s/*", target->name);
        glob_t found;
        cr_assert_eq(glob(pattern, 0, NULL, &found), 0, "no inputs for %s", target->name);
        for (size_t i = 0; i < found.gl_pathc; i++)
            replay(target, found.gl_pathv[i]);
        globfree(&found);
    }
}
