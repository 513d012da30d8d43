#include "model/launch.h"

#include "base/text.h"

#include <stdlib.h>

void launch_fall_back(struct launch *launch, enum launch_mode mode, enum fallback fallback,
                      const char *detail)
{
    free(launch->detail);
    launch->mode = mode;
    launch->fallback = fallback;
    launch->detail = detail ? text_repaired_string(detail) : NULL;
}

void launch_ask_for_whole(struct launch *launch, const char *reason)
{
    launch_fall_back(launch, LAUNCH_BARE, FALLBACK_WHOLE, reason);
    launch->after_listing = RUN_WHOLE;
}

char *launch_explain(const struct launch *launch)
{
    static const char *const formats[] = {
        [FALLBACK_STATIC] = "it is linked statically",
        [FALLBACK_OTHER_MACHINE] = "it is built for another machine",
        [FALLBACK_SCRIPT] = "it is a script",
        [FALLBACK_NO_SERVER] = "it did not start a fork server",
        [FALLBACK_OTHER_AGENT] = "its agent is from another harness",
        [FALLBACK_SERVER_DIED] = "its fork server kept dying",
        [FALLBACK_START_FILES] = "its tests change files that it makes when it starts",
        [FALLBACK_WHOLE] = ("%s" LAUNCH_RUNS_WHOLE),
        [FALLBACK_REFUSED] = "%s",
    };
    return launch->fallback ? xformat(formats[launch->fallback], launch->detail) : NULL;
}
