#include "agent/criterion/inheritance.h"

#include "agent/criterion/library.h"
#include "agent/image.h"
#include "agent/room.h"
#include "agent/system_path.h"

#include <fnmatch.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_WATCHED_BYTES = 256 * 1024 /* Reading more of a large array would slow each fork. */
};

struct region {
    const char *start;
    size_t size;
    uint64_t digest;
    char *name;
    bool is_variable; /* Otherwise it is all the data of the file with this name. */
};

struct regions {
    struct region *items;
    size_t count, capacity;
};

static struct regions watched, passed_blocks;
static bool is_watching, has_symbols, has_all_parameters;
static const struct region *changed;
static char *test_with_pointer;

static void add(struct regions *regions, struct region region)
{
    regions->items =
        checked(room_for(regions->items, regions->count + 1, &regions->capacity, sizeof region));
    regions->items[regions->count++] = region;
}

static bool holds(const struct region *region, const void *address)
{
    return (uintptr_t)address - (uintptr_t)region->start <= region->size;
}

static uint64_t digest_of(const struct region *region)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < region->size && i < MOST_WATCHED_BYTES; i++)
        digest = digest * 1099511628211 + (unsigned char)region->start[i];
    return digest;
}

static void watch(const char *name, void *start, size_t size, bool is_variable)
{
    struct region region = {start, size, 0, checked(strdup(name)), is_variable};
    region.digest = digest_of(&region);
    add(&watched, region);
}

/* Leaves out the statics of functions, the toolchain's variables and Criterion's descriptions. */
static void watch_variable(const char *name, void *start, size_t size)
{
    static const char *const globs[] = {"*[.@]*", "_ZZ*", "_ZGV*", "*__*", "*_meta", "*_extra"};
    has_symbols = true;
    for (size_t i = 0; i < sizeof globs / sizeof *globs; i++)
        if (fnmatch(globs[i], name, 0) == 0)
            return;
    watch(name, start, size, true);
}

static struct link_map *file_at(const void *address, Dl_info *place)
{
    struct link_map *file;
    return dladdr1(address, place, (void **)&file, RTLD_DL_LINKMAP) ? file : NULL;
}

static void watch_section(const char *name, void *start, size_t size, uintptr_t base)
{
    Dl_info place;
    if ((strcmp(name, ".data") != 0 && strcmp(name, ".bss") != 0) || base == library()->base)
        return;
    const struct link_map *file = file_at(start, &place);
    if (file && (file->l_prev ? is_own_library(file) : !has_symbols))
        watch(basename(place.dli_fname), start, size, false);
}

/* The program holds a copy of each library variable that it names, such as optind. */
static void look_for_change(void)
{
    for (size_t i = 0; !changed && i < watched.count; i++) {
        const struct region *region = &watched.items[i];
        if (digest_of(region) != region->digest &&
            !(region->is_variable && dlsym(RTLD_NEXT, region->name)))
            changed = region;
    }
}

void inheritance_watch(void)
{
    look_for_change(); /* A generator's array may lie in the same region. */
    if (is_watching)
        return;
    is_watching = true;
    image_each_own_variable(watch_variable);
    image_each_section(watch_section);
}

void inheritance_watch_main(const void *main)
{
    Dl_info place;
    if (library()->replaced && dladdr(main, &place) &&
        (uintptr_t)place.dli_fbase != library()->base)
        inheritance_watch();
}

void inheritance_pass_block(uintptr_t block, size_t size)
{
    if (is_watching && !has_all_parameters && block)
        add(&passed_blocks, (struct region){(const char *)block, size});
}

/* A program that is not position-independent has the same addresses in each process. */
static bool is_lost_pointer(const void *word)
{
    uintptr_t page = (uintptr_t)word & ~(uintptr_t)(getpagesize() - 1);
    unsigned char is_resident;
    Dl_info place;
    if (page == 0 || mincore((void *)page, 1, &is_resident) < 0)
        return false;
    for (size_t i = passed_blocks.count; i > 0; i--)
        if (holds(&passed_blocks.items[i - 1], word))
            return false;
    const struct link_map *file = file_at(word, &place);
    return file ? file->l_addr != 0 : page > UINT32_MAX;
}

void inheritance_pass_parameters(const char *test, const void *array, size_t size)
{
    for (size_t i = 0; i < watched.count; i++)
        if (holds(&watched.items[i], array))
            watched.items[i].digest = digest_of(&watched.items[i]);
    for (size_t i = 0; !test_with_pointer && i < size / sizeof(void *); i++) {
        void *word;
        memcpy((void *)&word, (const char *)array + i * sizeof word, sizeof word);
        if (is_lost_pointer(word))
            test_with_pointer = checked(strdup(test));
    }
}

void inheritance_end_parameters(void)
{
    has_all_parameters = true;
}

static void record(const struct agent_job *job, char *caveat)
{
    agent_job_record(job, RECORD_CAVEAT, WIRE_NO_POSITION, 0, caveat, strlen(caveat));
    free(caveat);
}

void inheritance_report(const struct agent_job *job)
{
    look_for_change();
    if (changed)
        record(job,
               format_text("its main, a hook or a generator changes %s %s. Its tests see that "
                           "here, but would not under Criterion's runner",
                           changed->is_variable ? "the variable" : "a variable of", changed->name));
    if (test_with_pointer)
        record(job, format_text("a parameter of %s points to memory that is not from cr_malloc. "
                                "That works here, but not under Criterion's runner",
                                test_with_pointer));
}
