/* Catch2 2 parses its filter just after it has opened its report. */
#include "agent/catch_family/framework.h"
#include "agent/std_layout.h"

#include <dlfcn.h>

struct strings {
    struct string *begin, *end, *room_end;
};

/* A part of Catch::ConfigData, from its member outputFilename on. */
struct config {
    struct string output, name, process_name, reporter;
    struct strings filter;
};

/* The suite's operator new, since the suite frees what we put in its filter. */
static void *(*allocate)(size_t size);

static bool is_vector(struct strings strings)
{
    uintptr_t begin = (uintptr_t)strings.begin, end = (uintptr_t)strings.end;
    return begin <= end && end <= (uintptr_t)strings.room_end &&
           (end - begin) % sizeof *strings.begin == 0;
}

static ptrdiff_t offset_of_config(const uintptr_t *words, const void *path)
{
    struct config config;
    for (size_t i = 0; i + sizeof config / sizeof *words <= NEARBY_WORDS; i++) {
        if (words[i] != (uintptr_t)path)
            continue;
        memcpy(&config, words + i, sizeof config);
        /* A reporter's name is short, and so is stored within its string. */
        const char *reporter =
            (const char *)(words + i) + offsetof(struct config, reporter.capacity);
        bool has_reporter = strcmp(reporter, "compact") == 0 || strcmp(reporter, "xml") == 0;
        if (config.output.length == strlen(path) && has_reporter && is_vector(config.filter))
            return (ptrdiff_t)(i * sizeof *words);
    }
    return -1;
}

static void *find(const char *path)
{
    allocate = (void *(*)(size_t))dlsym(RTLD_DEFAULT, "_Znwm");
    return allocate ? nearby_find(offset_of_config, path) : NULL;
}

static const char *probe(const void *selection, unsigned *findings)
{
    const struct config *config = selection;
    if (config->filter.end > config->filter.begin)
        *findings |= CATCH_HAS_FILTER;
    return NULL;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Gives the words of the filter, and returns their number. They follow the order and its seed. */
static size_t filter_of(char *const *argv, char *const **words)
{
    size_t count = 0;
    while (*argv && !starts_with(*argv, "--order="))
        argv++;
    while (*argv && (starts_with(*argv, "--order=") || starts_with(*argv, "--rng-seed=")))
        argv++;
    while (argv[count] && *argv[count] != '-')
        count++;
    *words = argv;
    return count;
}

static bool has_filter(const struct config *config, char *const *words, size_t count)
{
    bool is_same = (size_t)(config->filter.end - config->filter.begin) == count;
    for (size_t i = 0; is_same && i < count; i++)
        is_same = strcmp(config->filter.begin[i].text, words[i]) == 0;
    return is_same;
}

static void select_test(void *selection, char *const *argv)
{
    static char *const nothing[] = {"[.]~[.]"};
    /* A leak checker must still find the filters that were replaced. */
    static struct string *volatile replaced[8];
    static size_t replaced_count;
    struct config *config = selection;
    char *const *words = nothing;
    size_t count = argv ? filter_of(argv, &words) : 1;
    if (count == 0 || has_filter(config, words, count))
        return;
    struct string *strings = allocate(count * sizeof *strings);
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(words[i]);
        strings[i] = (struct string){allocate(length + 1), length, length};
        memcpy(strings[i].text, words[i], length + 1);
    }
    replaced[replaced_count++ % (sizeof replaced / sizeof *replaced)] = config->filter.begin;
    config->filter = (struct strings){strings, strings + count, strings + count};
}

/* The report stays open until main ends, but the compact reporter writes its totals in one piece.
 * It also does so after a crash, and then the process must go on to die of its signal. */
static bool is_last_write(const char *text, size_t length)
{
    static const char crash[] = ": failed: fatal error condition ";
    static bool has_crashed;
    has_crashed |= memmem(text, length, crash, strlen(crash)) != NULL;
    return !has_crashed && length > strlen("Passed ") &&
           (starts_with(text, "Passed ") || starts_with(text, "Failed "));
}

const struct framework catch2_v2_framework = {.mark = "--use-colour=no",
                                              .find = find,
                                              .probe = probe,
                                              .select = select_test,
                                              .always_selects = true,
                                              .registry = &catch2_v2_registry,
                                              .is_last_write = is_last_write};
