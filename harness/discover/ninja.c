#include "discover/ninja.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "discover/build_tool.h"

#include <stdlib.h>
#include <string.h>

/* Many builds have a step that always runs, so only the reason of a step counts. If that step is
 * for build.ninja, a dry run would end there, unless the file has another name. */
char *ninja_find_changed(const char *top, const char *goals, int64_t limit_us)
{
    AUTO_FREE char *command = xformat(
        "echo include build.ninja | ninja -f /dev/stdin -n -d explain build.ninja %s 2>&1", goals);
    AUTO_BUFFER output = {0};
    if (!build_tool_run("ninja", (const char *[]){"/bin/sh", "-c", command, NULL}, top, limit_us,
                        &output, NULL))
        return NULL;
    for (char *rest = output.data, *line; (line = strsep(&rest, "\n"));) {
        const char *input = text_after_mark(line, " older than most recent input ");
        const char *times = input ? strrchr(input, '(') : NULL;
        if (!times || times == input || strstr(input, "CMakeFiles/"))
            continue;
        AUTO_FREE char *name = xstrndup(input, (size_t)(times - 1 - input));
        return path_join(top, name);
    }
    return NULL;
}
