#include "agent/state/foreign.h"

#include "agent/state/regions.h"

#include <dlfcn.h>
#include <string.h>

enum {
    SMALLEST_TEST_INFO = 160,
    LARGEST_TEST_INFO = 400,
    PYTHON_TYPE_WORDS = 51,
    STRING_WORDS = 4,
    MOST_FLAGS = 8,
};

static bool is_interpreter;
static uintptr_t python_type; /* The address of `type`. */

/* The values of the job's GoogleTest flags. */
static struct {
    const char *text;
    size_t length;
} flags[MOST_FLAGS];
static size_t flag_count;

void foreign_prepare(const struct agent_job *job, bool in_interpreter)
{
    /* If main has begun, GoogleTest has already stored its flags and removed them from argv. */
    for (int i = 0; i < job->argc && job->argv[i] && flag_count < MOST_FLAGS; i++) {
        const char *sign = strchr(job->argv[i], '=');
        if (!sign || !sign[1] || strncmp(job->argv[i], "--gtest_", strlen("--gtest_")) != 0)
            continue;
        flags[flag_count].text = sign + 1;
        flags[flag_count++].length = strlen(sign + 1);
    }
    is_interpreter = in_interpreter;
    python_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyType_Type");
    dlerror();
}

bool foreign_library(const char *path)
{
    static const char *const prefixes[] = {
        "harness-",    "ld-linux",    "ld64.so",     "linux-vdso",   "libc.so",     "libm.so",
        "libpthread.", "libdl.",      "librt.",      "libgcc_s",     "libstdc++",   "libc++",
        "libunwind",   "libasan",     "libubsan",    "libtsan",      "liblsan",     "libclang_rt",
        "libgtest",    "libgmock",    "libCatch2",   "libcriterion", "libnanomsg.", "libpython",
        "libffi",      "libjemalloc", "libtcmalloc", "libmimalloc",  "libnss_",
    };
    const char *name = basename(path);
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return (is_interpreter && !*path) || strstr(path, "/lib-dynload/") || strstr(path, "/gconv/");
}

/* Returns the address of the mangled name of a polymorphic C++ object's class, or 0. */
static uintptr_t class_name_of(uintptr_t object)
{
    uintptr_t table = regions_peek(object);
    const struct region *region = table % WORD_BYTES == 0 ? region_of(table) : NULL;
    if (!region || region->is_anonymous)
        return 0;
    uintptr_t type_info = regions_peek(table - WORD_BYTES);
    return type_info ? regions_peek(type_info + WORD_BYTES) : 0;
}

static bool text_at_starts_with(uintptr_t address, const char *prefix)
{
    if (!address || !regions_hold(address, strlen(prefix) + 1))
        return false;
    const volatile char *text = (const volatile char *)address;
    text += *text == '*'; /* GCC's mark for a class that is local to its file. */
    while (*prefix && *text == *prefix)
        text++, prefix++;
    return !*prefix;
}

/* GoogleTest's TestInfo has no virtual table, but the factory that it points to has. */
static bool is_test_info(const struct block *block)
{
    if (block->size < SMALLEST_TEST_INFO || block->size > LARGEST_TEST_INFO)
        return false;
    for (size_t offset = 0; offset + WORD_BYTES <= block->size; offset += WORD_BYTES)
        if (text_at_starts_with(class_name_of(word_at(block->start + offset)),
                                "N7testing8internal15TestFactoryImpl"))
            return true;
    return false;
}

/* A Python object starts with its reference count and its type. */
static bool is_python_object(uintptr_t address)
{
    uintptr_t type = word_at(address + WORD_BYTES);
    uintptr_t metatype = type ? regions_peek(type + WORD_BYTES) : 0;
    return metatype && word_at(address) > 0 && !region_of(word_at(address)) &&
           regions_peek(metatype + WORD_BYTES) == python_type;
}

/* The garbage collector's two words may come first. */
static bool holds_python_object(const struct block *block)
{
    return python_type && block->size >= 4 * WORD_BYTES &&
           (is_python_object(block->start) || is_python_object(block->start + 2 * WORD_BYTES));
}

bool foreign_block(const struct block *block)
{
    uintptr_t name = class_name_of(block->start);
    return text_at_starts_with(name, "N7testing") || text_at_starts_with(name, "N5Catch") ||
           text_at_starts_with(name, "N7doctest") || holds_python_object(block) ||
           (!is_interpreter && is_test_info(block));
}

/* In a program without symbols, the state is noted before main stores the flags, which would then
 * look like a change. A std::string starts with the address and the length of its text. */
static bool is_flag_string(uintptr_t address)
{
    for (size_t i = 0; i < flag_count; i++)
        if (word_at(address + WORD_BYTES) == flags[i].length &&
            text_at_starts_with(word_at(address), flags[i].text))
            return true;
    return false;
}

size_t foreign_static_bytes(uintptr_t address, uintptr_t end)
{
    if (end - address >= STRING_WORDS * WORD_BYTES && is_flag_string(address))
        return STRING_WORDS * WORD_BYTES;
    size_t bytes = PYTHON_TYPE_WORDS * WORD_BYTES;
    bool is_type = python_type && end - address >= bytes && word_at(address) > 0 &&
                   word_at(address + 2 * WORD_BYTES) == 0 &&       /* Its number of items. */
                   region_of(word_at(address + 3 * WORD_BYTES)) && /* Its name. */
                   is_python_object(address);
    return is_type ? bytes : 0;
}
