#include "agent/detour.h"

#include "agent/image.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <unistd.h>

/* Each loads the address that follows it, and goes there. */
#if defined(__x86_64__)
static const unsigned char jump[8] = {0xff, 0x25, 2, 0, 0, 0};
#elif defined(__aarch64__)
static const unsigned char jump[8] = {0x50, 0, 0, 0x58, 0, 0x02, 0x1f, 0xd6};
#else
static const unsigned char jump[8];
#endif

static bool swap_bytes(struct detour *detour)
{
    unsigned char present[sizeof detour->other_bytes], *start = detour->function;
    unsigned char *page = start - (uintptr_t)start % (uintptr_t)getpagesize();
    size_t size = (size_t)(start + sizeof present - page);
    /* Valgrind reads code anew only if it was not executable, but another thread may be in it. */
    if (mprotect(page, size, PROT_READ | PROT_WRITE | (__libc_single_threaded ? 0 : PROT_EXEC)) < 0)
        return false;
    memcpy(present, start, sizeof present);
    memcpy(start, detour->other_bytes, sizeof present);
    memcpy(detour->other_bytes, present, sizeof present);
    mprotect(page, size, PROT_READ | PROT_EXEC);
    __builtin___clear_cache((char *)start, (char *)start + sizeof present);
    return true;
}

void detour_install(struct detour *detour, const char *name, void *replacement)
{
    void *function;
    image_find_own_symbols(&name, &function, 1);
    detour->function = jump[0] ? function : NULL;
    memcpy(detour->other_bytes, jump, sizeof jump);
    memcpy(detour->other_bytes + sizeof jump, &replacement, sizeof replacement);
    if (detour->function && !swap_bytes(detour))
        detour->function = NULL;
}

void detour_toggle(struct detour *detour)
{
    if (detour->function && !swap_bytes(detour))
        _exit(1);
}
