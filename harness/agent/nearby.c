#include "agent/nearby.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    STACK_WORDS = 1024,
    LOWEST_ADDRESS = 64 * 1024
};

static int open_memory(void)
{
    return open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
}

bool nearby_read(const void *address, void *copy, size_t size)
{
    int memory = (uintptr_t)address < LOWEST_ADDRESS ? -1 : open_memory();
    if (memory < 0)
        return false;
    bool is_whole = pread(memory, copy, size, (off_t)(uintptr_t)address) == (ssize_t)size;
    close(memory);
    return is_whole;
}

/* Returns how many words could be read. The others become 0. */
static size_t read_words(int memory, uintptr_t address, uintptr_t *words, size_t count)
{
    memset(words, 0, count * sizeof *words);
    ssize_t bytes = pread(memory, words, count * sizeof *words, (off_t)address);
    return bytes > 0 ? (size_t)bytes / sizeof *words : 0;
}

static bool is_new_address(const uintptr_t *stack, size_t place)
{
    for (size_t i = 0; i < place; i++)
        if (stack[i] == stack[place])
            return false;
    return true;
}

__attribute__((noinline)) static void search(int memory, nearby_visitor *visit, void *context)
{
    static uintptr_t stack[STACK_WORDS], words[NEARBY_WORDS];
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    size_t count = read_words(memory, frame, stack, STACK_WORDS);
    for (size_t i = 0; i < count; i++) {
        uintptr_t address = stack[i];
        bool is_on_stack = address - frame < sizeof stack;
        if (address >= LOWEST_ADDRESS && !is_on_stack && address % sizeof address == 0 &&
            is_new_address(stack, i) && read_words(memory, address, words, NEARBY_WORDS) > 0)
            visit((void *)address, words, context);
    }
}

void nearby_each(nearby_visitor *visit, void *context)
{
    __builtin_unwind_init(); /* This puts the callers' registers on the stack. */
    int memory = open_memory();
    if (memory < 0)
        return;
    search(memory, visit, context);
    close(memory);
}

struct finding {
    nearby_test *test;
    const void *context;
    char *found;
    bool is_ambiguous;
};

static void try_address(void *address, const uintptr_t *words, void *context)
{
    struct finding *finding = context;
    ptrdiff_t offset = finding->test(words, finding->context);
    if (offset < 0)
        return;
    finding->is_ambiguous |= finding->found && finding->found != (char *)address + offset;
    finding->found = (char *)address + offset;
}

void *nearby_find(nearby_test *test, const void *context)
{
    struct finding finding = {test, context};
    nearby_each(try_address, &finding);
    return finding.is_ambiguous ? NULL : finding.found;
}
