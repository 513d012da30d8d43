#include "opinfo/storage.h"

#include "opinfo/support.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FENCE_BYTES = 512,
    USUAL_ALIGNMENT = 256, /* As DLPack asks. */
    GUARD_BYTES = 1 << 20,
};

/* Memory between two guards. Calls take turns with it, since mapping it anew would be slow. */
struct slot {
    unsigned char *start;
    size_t bytes;
    unsigned char *volatile trespass;
    struct slot *next;
};

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

static struct {
    size_t alignment, overread, page_bytes;
    struct slot *slots, **unused;
    const char *volatile last_words;
    struct sigaction earlier[NSIG];
} memory = {.unused = &memory.slots};

static unsigned char *page_of(unsigned char *address)
{
    return address - (uintptr_t)address % memory.page_bytes;
}

/* The outermost pages stay shut, so that a loop that runs away cannot reach other memory. */
static bool let_pass(struct slot *slot, unsigned char *address)
{
    size_t reach = GUARD_BYTES - memory.page_bytes;
    if (!slot->start ||
        (uintptr_t)address - ((uintptr_t)slot->start - reach) >= slot->bytes + 2 * reach ||
        mprotect(page_of(address), memory.page_bytes, PROT_READ | PROT_WRITE) < 0)
        return false;
    if (__sync_bool_compare_and_swap(&slot->trespass, NULL, address))
        memset(page_of(address), FENCE_PATTERN, memory.page_bytes);
    return true;
}

static void say(const char *words)
{
    (void)!write(STDERR_FILENO, words, strlen(words));
}

static void on_fatal_signal(int number, siginfo_t *facts, void *context)
{
    (void)context;
    bool is_fault = facts->si_code > 0, has_trespassed = false;
    for (struct slot *slot = memory.slots; slot; slot = slot->next) {
        if (number == SIGSEGV && is_fault && let_pass(slot, facts->si_addr))
            return;
        has_trespassed |= slot->trespass != NULL;
    }
    if (memory.last_words) {
        say(has_trespassed ? "It went outside a tensor, and crashed " : "It crashed ");
        say(memory.last_words);
    }
    sigaction(number, &memory.earlier[number], NULL);
    if (!is_fault) /* A fault comes again by itself. */
        raise(number);
}

void storage_start(size_t alignment, size_t overread)
{
    const struct sigaction ours = {.sa_sigaction = on_fatal_signal,
                                   .sa_flags = SA_SIGINFO | SA_ONSTACK};
    memory.alignment = alignment;
    memory.overread = overread;
    memory.page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    memory.last_words = NULL;
    for (size_t i = 0; i < LENGTH_OF(fatal_signals); i++) {
        struct sigaction earlier;
        if (sigaction(fatal_signals[i], &ours, &earlier) == 0 &&
            earlier.sa_sigaction != on_fatal_signal)
            memory.earlier[fatal_signals[i]] = earlier;
    }
}

void storage_set_last_words(const char *words)
{
    memory.last_words = words;
}

static void unmap(struct slot *slot)
{
    if (slot->start)
        munmap(slot->start - GUARD_BYTES, slot->bytes + 2 * GUARD_BYTES);
    *slot = (struct slot){.next = slot->next};
}

static struct slot *take_slot(size_t bytes)
{
    if (!*memory.unused)
        *memory.unused = checked(calloc(1, sizeof **memory.unused));
    struct slot *slot = *memory.unused;
    memory.unused = &slot->next;
    if (slot->bytes >= bytes)
        return slot;
    unmap(slot);
    bytes += -bytes % memory.page_bytes;
    unsigned char *start =
        mmap(NULL, bytes + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + GUARD_BYTES, bytes, PROT_READ | PROT_WRITE) < 0)
        give_up("out of memory");
    madvise(start + GUARD_BYTES, bytes, MADV_HUGEPAGE);
    *slot = (struct slot){start + GUARD_BYTES, bytes, .next = slot->next};
    return slot;
}

void storage_recycle(void)
{
    for (struct slot *slot = memory.slots; slot; slot = slot->next)
        if (slot->trespass) /* Its guards have holes now. */
            unmap(slot);
    memory.unused = &memory.slots;
}

static unsigned char *unguarded(struct storage *storage, size_t extent)
{
    size_t alignment = LARGER(memory.alignment, USUAL_ALIGNMENT);
    unsigned char *data =
        (unsigned char *)scratch(extent + 2 * FENCE_BYTES + alignment, 1) + FENCE_BYTES;
    data += -(uintptr_t)data % alignment;
    *storage = (struct storage){data - FENCE_BYTES, extent + 2 * FENCE_BYTES};
    return data;
}

static unsigned char *guarded(struct storage *storage, size_t extent, size_t step, enum place place)
{
    struct slot *slot = take_slot(extent + memory.overread + step + FENCE_BYTES);
    if (place == AFTER_GUARD || place == SHIFTED) {
        size_t shift = place == SHIFTED ? step : 0;
        *storage = (struct storage){slot->start, shift + extent + FENCE_BYTES, slot};
        return slot->start + shift;
    }
    size_t back = extent + (place == BEFORE_GUARD ? memory.overread : 0);
    back += -back % step;
    *storage =
        (struct storage){slot->start + slot->bytes - back - FENCE_BYTES, back + FENCE_BYTES, slot};
    return storage->start + FENCE_BYTES;
}

void *storage_new(struct storage *storage, size_t extent, size_t element_bytes, enum place place)
{
    void *data = place == UNGUARDED
                     ? unguarded(storage, extent)
                     : guarded(storage, extent, LARGER(element_bytes, memory.alignment), place);
    memset(storage->start, FENCE_PATTERN, storage->bytes);
    return data;
}

const unsigned char *storage_trespass(const struct storage *storage, bool *was_written)
{
    unsigned char *address = storage->slot ? storage->slot->trespass : NULL;
    *was_written = false;
    for (size_t i = 0; address && i < memory.page_bytes; i++)
        *was_written |= page_of(address)[i] != FENCE_PATTERN;
    return address;
}
