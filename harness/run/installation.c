#include "run/installation.h"

#include "base/memory.h"
#include "base/path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool try_folder(struct installation *installation, const char *folder)
{
    char *real = realpath(folder, NULL);
    if (!real)
        return false;
    *installation = (struct installation){.folder = real,
                                          .keeper = path_join(real, "harness-keeper"),
                                          .agent = path_join(real, "harness-agent.so")};
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it takes the new path for the freed one. */
    installation->agent_fd = open(installation->agent, O_RDONLY | O_CLOEXEC);
    if (installation->agent_fd < 0 || access(installation->keeper, X_OK) < 0) {
        installation_release(installation);
        return false;
    }
    /* The loader splits its list at spaces and colons, and expands dollar signs. */
    installation->preload = strpbrk(installation->agent, " :$")
                                ? xformat("/proc/%d/fd/%d", getpid(), installation->agent_fd)
                                : xstrdup(installation->agent);
    return true;
}

bool installation_find(struct installation *installation, struct error *error)
{
    static const char *const places[] = {"agent", "../lib/harness", "../lib64/harness",
                                         AGENT_FOLDER};
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return error_set_errno(error, "needs /proc to be mounted: /proc/self/exe");
    AUTO_FREE char *own_folder = path_folder(self);
    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        AUTO_FREE char *folder = path_join(own_folder, places[i]);
        if (try_folder(installation, folder))
            return true;
    }
    return error_set(error,
                     "cannot find harness-agent.so and harness-keeper near %s or in %s; "
                     "run `make install` again",
                     self, AGENT_FOLDER);
}

void installation_release(struct installation *installation)
{
    if (installation->folder && installation->agent_fd >= 0)
        close(installation->agent_fd);
    free(installation->folder);
    free(installation->keeper);
    free(installation->agent);
    free(installation->preload);
    *installation = (struct installation){0};
}
