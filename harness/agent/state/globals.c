#include "agent/state/globals.h"

#include "agent/state/changes.h"
#include "agent/state/foreign.h"
#include "agent/state/heap.h"
#include "agent/state/regions.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINE_WORDS = WIRE_LINE_BYTES / WORD_BYTES,
    MOST_WORDS = 64 << 20,
    /* In a long stretch of changed lines, only the first and the last few are reported. */
    STRETCH_HEAD = 16,
    STRETCH_TAIL = 4,
    MOST_LINES_PER_AREA = 6000,
    /* If more lines changed in a library that a test loaded, its constructors probably did it. */
    MOST_LINES_OF_NEW_LIBRARY = 24,
};

/* A library's writable data, or the calling thread's copy of its thread-local data. */
struct area {
    uintptr_t base;  /* Where the library is loaded. */
    uintptr_t start; /* 0 if the thread has no copy yet. */
    uint64_t offset; /* This is `start`, measured like the values of the library's symbols. */
    size_t size;
    bool is_thread_local;
    size_t initialised_bytes; /* How many bytes have initial values in the file. */
    off_t file_offset;        /* Where in the file those values are. */

    uintptr_t *before;
    bool *heap_changed; /* For each word: whether a heap block that it leads to has changed. */
    uint32_t first_root;
    bool is_from_file; /* A test loaded the library, so `before` is what the file holds. */
};

typedef void area_visitor(const struct area *area, const char *path);

static struct page_array areas;
static size_t root_count;
static bool *wanted_roots;

static struct area *area_at(size_t index)
{
    return (struct area *)areas.items + index;
}

static size_t words_in(const struct area *area)
{
    return (area->size + WORD_BYTES - 1) / WORD_BYTES;
}

/* Returns the end of the data that becomes read-only after relocation. */
static uint64_t end_of_constants(const struct dl_phdr_info *library)
{
    for (size_t i = 0; i < library->dlpi_phnum; i++)
        if (library->dlpi_phdr[i].p_type == PT_GNU_RELRO)
            return library->dlpi_phdr[i].p_vaddr + library->dlpi_phdr[i].p_memsz;
    return 0;
}

static struct area area_of(const struct dl_phdr_info *library, const ElfW(Phdr) * segment)
{
    struct area area = {.base = library->dlpi_addr, .is_thread_local = segment->p_type == PT_TLS};
    uint64_t skipped = 0, constants_end = end_of_constants(library);
    if (area.is_thread_local) {
        area.start = (uintptr_t)library->dlpi_tls_data;
    } else {
        area.offset = segment->p_vaddr > constants_end ? segment->p_vaddr : constants_end;
        area.offset -= area.offset % WORD_BYTES;
        area.start = area.base + area.offset;
        skipped = area.offset - segment->p_vaddr; /* Wraps around if the start moved down. */
    }
    int64_t size = (int64_t)(segment->p_memsz - skipped);
    int64_t initialised = (int64_t)(segment->p_filesz - skipped);
    area.size = size > 0 ? (size_t)size : 0;
    area.initialised_bytes = initialised > 0 ? (size_t)initialised : 0;
    area.file_offset = (off_t)(segment->p_offset + skipped);
    return area;
}

static int visit_library(struct dl_phdr_info *library, size_t size, void *visitor)
{
    (void)size;
    if (foreign_library(library->dlpi_name))
        return 0;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type != PT_TLS && !(segment->p_type == PT_LOAD && segment->p_flags & PF_W))
            continue;
        struct area area = area_of(library, segment);
        if (area.size > MOST_WORDS / 2 * WORD_BYTES)
            area.size = MOST_WORDS / 2 * WORD_BYTES;
        if (area.size > 0 && regions_hold(area.start, words_in(&area) * WORD_BYTES))
            ((area_visitor *)visitor)(&area, library->dlpi_name);
    }
    return 0;
}

static bool allocate_copy(struct area *area)
{
    area->before = pages_new(words_in(area) * (WORD_BYTES + sizeof(bool)));
    if (area->before)
        area->heap_changed = (bool *)(area->before + words_in(area));
    return area->before != NULL;
}

/* The runner has another working directory. */
static const char *absolute_path(const char *path, char room[PATH_MAX])
{
    return realpath(*path ? path : "/proc/self/exe", room) ? room : path;
}

/* Visits each byte that the job wants put back, by its distance from the area's start. */
static void each_wanted_byte(const struct area *area, const char *path,
                             void (*visit)(const struct area *area, size_t distance))
{
    char room[PATH_MAX];
    if (!changes_want_bytes())
        return;
    path = absolute_path(path, room);
    for (struct wanted_bytes bytes = {0}; changes_next_bytes(path, area->is_thread_local, &bytes);)
        for (uint64_t offset = bytes.offset; offset - bytes.offset < bytes.size; offset++)
            if (offset - area->offset < area->size)
                visit(area, offset - area->offset);
}

static void want_root(const struct area *area, size_t distance)
{
    if (wanted_roots || (wanted_roots = pages_new(MOST_WORDS)))
        wanted_roots[area->first_root + distance / WORD_BYTES] = true;
}

bool globals_is_wanted(uint32_t root)
{
    return wanted_roots && wanted_roots[root];
}

static void remember_area(const struct area *found, const char *path)
{
    struct area *area = page_array_add(&areas, sizeof *area);
    if (!area)
        return;
    *area = *found;
    area->first_root = (uint32_t)root_count;
    if (root_count + words_in(area) > MOST_WORDS || !allocate_copy(area)) {
        area->size = 0;
        return;
    }
    root_count += words_in(area);
    if (area->is_thread_local) /* It may be on the heap, where a stale pointer could reach it. */
        heap_claim(area->start, &(struct block){0});
    for (size_t i = 0; i < words_in(area); i++) {
        uintptr_t word = word_at(area->start + i * WORD_BYTES);
        if (word)
            area->before[i] = word;
    }
    each_wanted_byte(area, path, want_root);
}

void globals_remember(void)
{
    dl_iterate_phdr(visit_library, (void *)remember_area);
}

static size_t foreign_words_at(const struct area *area, size_t index)
{
    return foreign_static_bytes(area->start + index * WORD_BYTES, area->start + area->size) /
           WORD_BYTES;
}

void globals_each_word(void (*visit)(uintptr_t word, uint32_t root))
{
    for (size_t i = 0; i < areas.count; i++) {
        const struct area *area = area_at(i);
        for (size_t index = 0; index < words_in(area); index++) {
            size_t skipped = area->before[index] ? foreign_words_at(area, index) : 1;
            if (skipped)
                index += skipped - 1;
            else
                visit(area->before[index], area->first_root + (uint32_t)index);
        }
    }
}

void globals_mark_root(uint32_t root)
{
    for (size_t i = 0; i < areas.count; i++)
        if (root - area_at(i)->first_root < words_in(area_at(i)))
            area_at(i)->heap_changed[root - area_at(i)->first_root] = true;
}

static bool word_changed(const struct area *area, size_t index)
{
    uintptr_t now = word_at(area->start + index * WORD_BYTES);
    if (now == area->before[index])
        return false;
    /* An address among a new library's initial values was written by the loader, not a test. */
    return !(area->is_from_file && index * WORD_BYTES < area->initialised_bytes && region_of(now));
}

/* Makes foreign words compare equal. Python's static types, for example, count references. */
static void forget_foreign_words(const struct area *area)
{
    for (size_t index = 0; index < words_in(area); index++)
        for (size_t left = foreign_words_at(area, index); left > 0; left--)
            area->before[index + left - 1] = word_at(area->start + (index + left - 1) * WORD_BYTES);
}

static bool line_changed(const struct area *area, size_t line)
{
    for (size_t i = line * LINE_WORDS; i < (line + 1) * LINE_WORDS && i < words_in(area); i++)
        if (area->heap_changed[i] || word_changed(area, i))
            return true;
    return false;
}

static void describe_word(const struct area *area, size_t index, struct wire_changed_line *line)
{
    size_t first = index % LINE_WORDS * WORD_BYTES;
    uint64_t all_bytes = ((UINT64_C(1) << WORD_BYTES) - 1) << first;
    uintptr_t now = word_at(area->start + index * WORD_BYTES);
    line->heap_changed |= area->heap_changed[index] ? all_bytes : 0;
    if (!word_changed(area, index))
        return;
    line->was_zero |= area->before[index] ? 0 : all_bytes;
    const struct region *target = region_of(now);
    if (target && target->is_anonymous) { /* The address differs from one job to the next. */
        line->changed |= all_bytes;
        line->bytes[first] = 1;
        return;
    }
    memcpy(&line->bytes[first], &now, WORD_BYTES);
    const uint8_t *before = (const uint8_t *)&area->before[index];
    for (size_t i = 0; i < WORD_BYTES && index * WORD_BYTES + i < area->size; i++)
        line->changed |= (uint64_t)(before[i] != line->bytes[first + i]) << (first + i);
}

static void record_line(const struct area *area, size_t number)
{
    struct wire_changed_line line = {.offset = area->offset + number * WIRE_LINE_BYTES,
                                     .is_thread_local = area->is_thread_local};
    for (size_t i = number * LINE_WORDS; i < (number + 1) * LINE_WORDS && i < words_in(area); i++)
        describe_word(area, i, &line);
    changes_record_line(&line);
}

static bool stretch_goes_on(const struct area *area, size_t line)
{
    for (size_t ahead = 1; ahead <= STRETCH_TAIL; ahead++)
        if (!line_changed(area, line + ahead))
            return false;
    return true;
}

static void record_lines(const struct area *area, const char *path)
{
    char room[PATH_MAX];
    size_t recorded = 0, stretch = 0;
    for (size_t line = 0; line * WIRE_LINE_BYTES < area->size; line++) {
        stretch = line_changed(area, line) ? stretch + 1 : 0;
        if (stretch == 0 || (stretch > STRETCH_HEAD && stretch_goes_on(area, line)))
            continue;
        if (recorded++ == 0)
            changes_record_library(absolute_path(path, room), !*path);
        record_line(area, line);
        if (recorded == MOST_LINES_PER_AREA) {
            changes_record_limit("the rest of a library in which thousands of variables changed");
            return;
        }
    }
}

/* The values in a library's file lack what the loader wrote, so that must stay. */
static void put_back_byte(const struct area *area, size_t distance)
{
    if (!area->is_from_file || word_changed(area, distance / WORD_BYTES))
        copy_unchecked((uint8_t *)area->start + distance, (uint8_t *)area->before + distance, 1);
}

static bool read_initial_values(struct area *area, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = area->initialised_bytes < area->size ? area->initialised_bytes : area->size;
    bool done = fd >= 0 && allocate_copy(area) &&
                pread(fd, area->before, size, area->file_offset) == (ssize_t)size;
    if (fd >= 0)
        close(fd);
    area->is_from_file = true;
    return done;
}

static void report_new_area(struct area area, const char *path)
{
    size_t changed = 0;
    if (!read_initial_values(&area, path))
        return;
    forget_foreign_words(&area);
    for (size_t line = 0; line * WIRE_LINE_BYTES < area.size; line++)
        changed += line_changed(&area, line);
    if (changed <= MOST_LINES_OF_NEW_LIBRARY)
        record_lines(&area, path);
    each_wanted_byte(&area, path, put_back_byte);
    if (!area.is_thread_local)
        changes_record("library", basename(path), "", WIRE_INCIDENTAL, 0);
}

static void report_area(const struct area *now, const char *path)
{
    for (size_t i = 0; i < areas.count; i++) {
        const struct area *area = area_at(i);
        if (area->base == now->base && area->start == now->start && area->size <= now->size) {
            forget_foreign_words(area);
            record_lines(area, path);
            each_wanted_byte(area, path, put_back_byte);
            return;
        }
    }
    report_new_area(*now, path);
}

void globals_report(void)
{
    dl_iterate_phdr(visit_library, (void *)report_area);
}
