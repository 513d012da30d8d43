#include "agent/trace/notes.h"

#include "agent/trace/observe.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    FIRST_SLOTS = 512, /* Most jobs so touch just one page of the table. */
    GROWTH = 16,
    PROBES = 8,
    LONGEST_DOUBT = 300
};

static struct {
    struct trace_header *header;
    size_t bytes;
    char setting[80];
} current;

/* The path names a descriptor, which may be another file's by now. */
static int open_log(const char *setting, struct stat *status)
{
    uint64_t inode = 0;
    for (; *setting >= '0' && *setting <= '9'; setting++)
        inode = inode * 10 + (uint64_t)(*setting - '0');
    bool is_log = *setting == ':' && stat(setting + 1, status) == 0 && status->st_ino == inode &&
                  S_ISREG(status->st_mode) && status->st_nlink == 0 &&
                  (size_t)status->st_size > TRACE_NOTES_OFFSET;
    return is_log ? open(setting + 1, O_RDWR | O_CLOEXEC) : -1;
}

bool notes_open(const char *setting)
{
    struct stat status;
    bool has_made_link = current.header && current.header->has_made_link;
    if (current.header)
        munmap(current.header, current.bytes);
    current.header = NULL;
    int fd = strlen(setting) < sizeof current.setting ? open_log(setting, &status) : -1;
    if (fd < 0)
        return false;
    current.bytes = (size_t)status.st_size;
    void *memory = mmap(NULL, current.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (memory == MAP_FAILED)
        return false;
    stpcpy(current.setting, setting);
    current.header = memory;
    current.header->has_begun = true;
    if (has_made_link)
        current.header->has_made_link = true;
    return true;
}

struct trace_header *notes_header(void)
{
    return current.header;
}

const char *notes_setting(void)
{
    return current.header ? current.setting : NULL;
}

/* The table is a series of ever larger ones. If all are full, a note is just repeated. */
bool notes_claim(const struct trace_note *note, const char *text)
{
    if (!current.header)
        return false;
    uint64_t *slots = (uint64_t *)((char *)current.header + TRACE_SEEN_OFFSET);
    uint64_t key = observe_hash(text, (uint64_t)note->line << 16 | note->actor << 8 | note->kind);
    key += key == 0;
    for (size_t start = 0, count = FIRST_SLOTS; start + count <= TRACE_SEEN_SLOTS;
         start += count, count *= GROWTH) {
        for (size_t i = 0; i < PROBES; i++) {
            uint64_t found = 0;
            if (__atomic_compare_exchange_n(&slots[start + (key + i) % count], &found, key, false,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED))
                return true;
            if (found == key)
                return false;
        }
    }
    return true;
}

void notes_append(struct trace_note note, const char *text)
{
    uint32_t size = (uint32_t)(sizeof note + strlen(text) + 8) & ~7U;
    uint64_t offset = TRACE_NOTES_OFFSET +
                      __atomic_fetch_add(&current.header->claimed_bytes, size, __ATOMIC_RELAXED);
    if (offset + size > current.bytes)
        return;
    struct trace_note *place = (struct trace_note *)((char *)current.header + offset);
    struct timespec now;
    if (current.header->own_folder[0] && clock_gettime(CLOCK_MONOTONIC, &now) == 0)
        note.time_ns = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
    *place = note;
    stpcpy((char *)(place + 1), text);
    __atomic_store_n(&place->size, size, __ATOMIC_RELEASE);
}

void notes_add(enum trace_kind kind, const char *text, uint32_t line)
{
    struct trace_note note = {.kind = kind, .line = line};
    if (notes_claim(&note, text))
        notes_append(note, text);
}

void notes_add_doubt(const char *verb, const char *thing)
{
    char text[LONGEST_DOUBT + 1] = "";
    char *end = stpcpy(stpcpy(text, verb), " ");
    memcpy(end, thing, strnlen(thing, LONGEST_DOUBT - (size_t)(end - text)));
    notes_add(TRACE_DOUBT, text, 0);
}
