#include "agent/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <gnu/libc-version.h>
#include <stdbool.h>
#include <string.h>

/* The linker gathers every struct next between these two. */
extern struct next first_next[] __asm__("__start_interposed") __attribute__((visibility("hidden")));
extern struct next end_of_nexts[] __asm__("__stop_interposed")
    __attribute__((visibility("hidden")));

void *next_find(struct next *next)
{
    if (!next->function) { /* Another library's constructor may call before ours has run. */
        int saved_errno = errno;
        next->function = dlsym(RTLD_NEXT, next->name);
        errno = saved_errno;
    }
    return next->function;
}

/* Before glibc 2.36, RTLD_NEXT finds the oldest version of a function such as realpath. */
static void take_current_version(struct next *next)
{
    Dl_info found;
    if (dladdr(next->function, &found) && strcmp(basename(found.dli_fname), LIBC_SO) == 0)
        next->function = dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), next->name);
}

void next_find_all(void)
{
    bool finds_oldest = strverscmp(gnu_get_libc_version(), "2.36") < 0;
    for (struct next *next = first_next; next < end_of_nexts; next++)
        if (next_find(next) && finds_oldest)
            take_current_version(next);
    dlerror();
}
