#include "agent/glib/verdict.h"

#include "agent/handover.h"
#include "agent/nearby.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

/* GTestResult. */
enum result {
    SUCCESS,
    SKIPPED,
    FAILURE,
    INCOMPLETE
};

static const char mark[] = "harness";
static const volatile int *result;
static char *const volatile *message_of_result;

struct segment {
    uintptr_t function; /* Any of the library's. */
    char *start;
    size_t size;
};

static int find_data(struct dl_phdr_info *library, size_t size, void *context)
{
    struct segment *data = context;
    bool is_wanted = false;
    (void)size;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &library->dlpi_phdr[i];
        uintptr_t start = library->dlpi_addr + part->p_vaddr, end = start + part->p_memsz;
        if (part->p_type != PT_LOAD)
            continue;
        is_wanted |= start <= data->function && data->function < end;
        if (is_wanted && part->p_flags & PF_W) {
            data->start = (char *)wire_padded(start);
            data->size = (end - wire_padded(start)) / sizeof(void *) * sizeof(void *);
        }
    }
    return is_wanted;
}

static bool points_to_mark(const void *address)
{
    char text[sizeof mark];
    return nearby_read(address, text, sizeof text) && memcmp(text, mark, sizeof mark) == 0;
}

static void compare(const struct segment *data, const void *skipped, const void *incomplete)
{
    const int *first = skipped, *second = incomplete;
    char *const *before = skipped, *const *after = incomplete;
    for (size_t i = 0; i < data->size / sizeof *first; i++)
        if (first[i] == SKIPPED && second[i] == INCOMPLETE)
            result = (const int *)data->start + i;
    for (size_t i = 0; i < data->size / sizeof *before; i++)
        if (!before[i] && after[i] && points_to_mark(after[i]))
            message_of_result = (char *const *)data->start + i;
}

bool glib_verdict_find(void)
{
    void (*skip)(const char *) = handover_find(GLIB_LIBRARY, "g_test_skip");
    void (*give_up)(const char *) = handover_find(GLIB_LIBRARY, "g_test_incomplete");
    void (*fail)(void) = handover_find(GLIB_LIBRARY, "g_test_fail");
    struct segment data = {(uintptr_t)skip};
    if (!skip || !give_up || !fail || !dl_iterate_phdr(find_data, &data) || data.size == 0)
        return false;
    char *copies = calloc(2, data.size);
    skip(NULL);
    bool is_read = copies && nearby_read(data.start, copies, data.size);
    give_up(mark);
    if (is_read && nearby_read(data.start, copies + data.size, data.size))
        compare(&data, copies, copies + data.size);
    free(copies);
    skip(NULL);
    fail(); /* This is its state outside any test. */
    return result && message_of_result && *result == FAILURE;
}

enum wire_outcome glib_verdict_read(const char **message)
{
    *message = *message_of_result;
    return *result == SUCCESS      ? WIRE_PASSED
           : *result == SKIPPED    ? WIRE_SKIPPED
           : *result == INCOMPLETE ? WIRE_XFAILED
                                   : WIRE_FAILED;
}
