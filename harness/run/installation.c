#include "run/installation.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The loader splits its list at spaces and colons, and expands dollar signs. */
static struct preload preload_of(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    int fd = strpbrk(path, " :$") ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return (struct preload){path, -1};
    free(path);
    return (struct preload){xformat("/proc/%d/fd/%d", getpid(), fd), fd};
}

static void preload_release(struct preload *preload)
{
    if (preload->path)
        file_close(&preload->fd);
    free(preload->path);
}

static bool try_folder(struct installation *installation, const char *folder)
{
    char *real = realpath(folder, NULL);
    if (!real)
        return false;
    *installation = (struct installation){.folder = real,
                                          .keeper = path_join(real, "harness-keeper"),
                                          .agent = path_join(real, "harness-agent.so"),
                                          .agent_preload = preload_of(real, "harness-agent.so"),
                                          .tracer_preload = preload_of(real, "harness-trace.so")};
    if (access(installation->agent, R_OK) == 0 && access(installation->keeper, X_OK) == 0)
        return true;
    installation_release(installation);
    return false;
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
    preload_release(&installation->agent_preload);
    preload_release(&installation->tracer_preload);
    free(installation->folder);
    free(installation->keeper);
    free(installation->agent);
    *installation = (struct installation){0};
}
