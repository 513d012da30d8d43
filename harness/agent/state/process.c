#include "agent/state/process.h"

#include "agent/state/changes.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fpu_control.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    NAME_BYTES = 256,
    RANDOM_STATE_BYTES = 128,
};

/* One piece of the process's state. Facts with the same kind and key are about the same thing. */
struct fact {
    const char *kind;
    uint64_t key, digest;
    char name[NAME_BYTES];

    /* `put_back` gives it the value below, and `remove` takes it away. Either may be NULL. */
    void (*put_back)(const struct fact *fact), (*remove)(const struct fact *fact);
    int number;
    union {
        char *variable;
        struct sigaction action;
        struct rlimit limit;
        char random_state[RANDOM_STATE_BYTES];
    };
};

static struct page_array before;
static char first_directory[PATH_MAX], first_locale[PATH_MAX];

/* The result is valid until the next fact is added. */
static struct fact *add_keyed(struct page_array *facts, const char *kind, uint64_t key,
                              const char *name, uint64_t digest)
{
    static struct fact spare;
    struct fact *fact = page_array_add(facts, sizeof *fact);
    fact = fact ? fact : &spare;
    *fact = (struct fact){kind, key, digest};
    snprintf(fact->name, sizeof fact->name, "%.*s", NAME_BYTES - 1, name);
    return fact;
}

static struct fact *add(struct page_array *facts, const char *kind, const char *name,
                        uint64_t digest, void (*put_back)(const struct fact *))
{
    struct fact *fact = add_keyed(facts, kind, digest_of_text(name), name, digest);
    fact->put_back = put_back;
    return fact;
}

/* glibc never frees the text of a variable. */
static void put_back_variable(const struct fact *fact)
{
    putenv(fact->variable);
    tzset();
}

static void remove_variable(const struct fact *fact)
{
    unsetenv(fact->name);
    tzset();
}

static void add_environment(struct page_array *facts)
{
    for (char **entry = environ; entry && *entry; entry++) {
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        struct fact *fact =
            add(facts, "environment", name, digest_of_text(*entry), put_back_variable);
        fact->remove = remove_variable;
        fact->variable = *entry;
    }
}

/* The lowest bit of its digest says whether the signal is blocked. */
static void put_back_signal(const struct fact *fact)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, fact->number);
    sigaction(fact->number, &fact->action, NULL);
    pthread_sigmask(fact->digest & 1 ? SIG_BLOCK : SIG_UNBLOCK, &signals, NULL);
}

static void add_signals(struct page_array *facts)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        char name[NAME_BYTES];
        if (sigaction(number, NULL, &action) != 0)
            continue;
        if (sigabbrev_np(number))
            snprintf(name, sizeof name, "SIG%s", sigabbrev_np(number));
        else
            snprintf(name, sizeof name, "signal %d", number);
        struct fact *fact =
            add(facts, "signal", name,
                2 * (uintptr_t)action.sa_handler + sigismember(&blocked, number), put_back_signal);
        fact->number = number;
        fact->action = action;
    }
}

static void put_back_limit(const struct fact *fact)
{
    setrlimit(fact->number, &fact->limit);
}

static void put_back_mask(const struct fact *fact)
{
    umask((mode_t)fact->digest);
}

static void add_limits(struct page_array *facts)
{
    static const struct {
        int resource;
        const char *name;
    } limits[] = {
        {RLIMIT_AS, "RLIMIT_AS"},         {RLIMIT_CORE, "RLIMIT_CORE"},
        {RLIMIT_CPU, "RLIMIT_CPU"},       {RLIMIT_DATA, "RLIMIT_DATA"},
        {RLIMIT_FSIZE, "RLIMIT_FSIZE"},   {RLIMIT_MEMLOCK, "RLIMIT_MEMLOCK"},
        {RLIMIT_NOFILE, "RLIMIT_NOFILE"}, {RLIMIT_NPROC, "RLIMIT_NPROC"},
        {RLIMIT_STACK, "RLIMIT_STACK"},
    };
    struct rlimit limit;
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        if (getrlimit(limits[i].resource, &limit) != 0)
            continue;
        struct fact *fact = add(facts, "setting", limits[i].name,
                                digest_add(limit.rlim_cur, ~limit.rlim_max), put_back_limit);
        fact->number = limits[i].resource;
        fact->limit = limit;
    }
    mode_t mask = umask(0);
    umask(mask);
    add(facts, "setting", "umask", mask, put_back_mask);
}

/* This reads the control register directly, because fegetround would need libm. */
#ifdef __SSE__
enum {
    ROUNDING = 0x6000,
    FLUSHING = 0x8040,
    TRAPS = 0x1f80,
    X87_ROUNDING_SHIFT = 3 /* The older unit has the same two bits, this much lower. */
};

/* Its number says which bits it is about. */
static void put_back_control(const struct fact *fact)
{
    __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~fact->number) | fact->digest);
    fpu_control_t control;
    _FPU_GETCW(control);
    control = (control & ~(ROUNDING >> X87_ROUNDING_SHIFT)) |
              (__builtin_ia32_stmxcsr() & ROUNDING) >> X87_ROUNDING_SHIFT;
    _FPU_SETCW(control);
}

static void add_floating_point(struct page_array *facts)
{
    unsigned control = __builtin_ia32_stmxcsr();
    add(facts, "rounding", "rounding mode", control & ROUNDING, put_back_control)->number =
        ROUNDING;
    add(facts, "setting", "flushing of denormal numbers", control & FLUSHING, put_back_control)
        ->number = FLUSHING;
    add(facts, "setting", "floating-point traps", control & TRAPS, put_back_control)->number =
        TRAPS;
}
#else
static void put_back_control(const struct fact *fact)
{
    fpu_control_t control = (fpu_control_t)fact->digest;
    _FPU_SETCW(control);
}

static void add_floating_point(struct page_array *facts)
{
    fpu_control_t control = 0;
    _FPU_GETCW(control);
    add(facts, "rounding", "rounding mode", control, put_back_control);
}
#endif

static int32_t other_random_state[2];

/* The only way to find rand()'s state is to switch to another, which returns the old one. */
static char *leave_random_state(void)
{
    return initstate(1, (char *)other_random_state, sizeof other_random_state);
}

static void put_back_random_state(const struct fact *fact)
{
    static _Alignas(int32_t) char state[RANDOM_STATE_BYTES];
    leave_random_state();
    setstate(memcpy(state, fact->random_state, sizeof state));
}

static void add_random_state(struct page_array *facts)
{
    char *state = leave_random_state();
    uint64_t digest = 0;
    if (!state)
        return;
    /* The first word tells the size, which is less than the default's if the suite chose so. */
    size_t size = *(int32_t *)state % 5 >= 3 ? RANDOM_STATE_BYTES : sizeof other_random_state;
    for (size_t i = 0; i < size; i++)
        digest = digest_add(digest, (unsigned char)state[i]);
    memcpy(add(facts, "random", "state of rand()", digest, put_back_random_state)->random_state,
           state, size);
    setstate(state);
}

/* The functions of std::locale in libstdc++ and libc++. A locale object is one pointer. */
static const struct {
    const char *copy_global, *set_global;
} cxx_locales[] = {
    {"_ZNSt6localeC1Ev", "_ZNSt6locale6globalERKS_"},
    {"_ZNSt3__16localeC1Ev", "_ZNSt3__16locale6globalERKS0_"},
};

/* The result has a destructor, so it is returned in memory, as a large one would be. */
struct cxx_locale {
    uintptr_t words[4];
};

static void put_back_cxx_locale(const struct fact *fact)
{
    void *set_global = dlsym(RTLD_DEFAULT, cxx_locales[fact->number].set_global);
    if (set_global)
        ((struct cxx_locale(*)(const uintptr_t *))set_global)(&(uintptr_t){fact->digest});
}

/* The copy is never destroyed, so that it can be put back. */
static void add_cxx_locales(struct page_array *facts)
{
    for (int i = 0; i < (int)(sizeof cxx_locales / sizeof *cxx_locales); i++) {
        void *copy_global = dlsym(RTLD_DEFAULT, cxx_locales[i].copy_global);
        uintptr_t locale;
        dlerror();
        if (!copy_global)
            continue;
        ((void (*)(uintptr_t *))copy_global)(&locale);
        struct fact *fact = add_keyed(facts, "locale", (uint64_t)i, "global locale of C++", locale);
        fact->put_back = put_back_cxx_locale;
        fact->number = i;
    }
}

static void remove_descriptor(const struct fact *fact)
{
    close((int)fact->key);
}

static void add_descriptor(struct page_array *facts, int folder, const char *number)
{
    char target[NAME_BYTES] = "";
    struct stat status;
    int fd = (int)strtol(number, NULL, 10);
    if (fd == folder || fstat(fd, &status) != 0 ||
        readlinkat(folder, number, target, sizeof target - 1) < 0)
        return;
    char *inode = target[0] == '/' ? NULL : strstr(target, ":[");
    if (inode && inode[2] >= '0' && inode[2] <= '9')
        *inode = '\0';
    static const char *const standard[] = {"standard input", "standard output", "standard error"};
    add_keyed(facts, "descriptor", (uint64_t)fd, fd <= STDERR_FILENO ? standard[fd] : target,
              digest_add(status.st_dev, status.st_ino))
        ->remove = remove_descriptor;
}

/* A thread that has been joined may be listed a moment longer, but has no memory any more. */
static void add_thread(struct page_array *facts, int folder, const char *number)
{
    char path[NAME_MAX + sizeof "/comm"], name[NAME_BYTES] = "";
    snprintf(path, sizeof path, "%s/exe", number);
    if (strtol(number, NULL, 10) == getpid() || readlinkat(folder, path, name, 1) < 0)
        return;
    snprintf(path, sizeof path, "%s/comm", number);
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    if (read(fd, name, sizeof name - 1) > 0) {
        name[strcspn(name, "\n")] = '\0';
        add_keyed(facts, "thread", strtoul(number, NULL, 10), name, 0);
    }
    close(fd);
}

static void add_each(struct page_array *facts, const char *path,
                     void (*add_one)(struct page_array *, int, const char *))
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            add_one(facts, dirfd(folder), entry->d_name);
    closedir(folder);
}

static void put_back_directory(const struct fact *fact)
{
    (void)fact, (void)!chdir(first_directory);
}

static void put_back_locale(const struct fact *fact)
{
    (void)fact, (void)setlocale(LC_ALL, first_locale);
}

static void put_back_time_zone(const struct fact *fact)
{
    (void)fact, tzset();
}

static void add_all(struct page_array *facts)
{
    char directory[PATH_MAX];
    const char *locale = setlocale(LC_ALL, NULL);
    add_environment(facts);
    add(facts, "directory", "working directory",
        getcwd(directory, sizeof directory) ? digest_of_text(directory) : 0, put_back_directory);
    add(facts, "locale", "locale",
        digest_add(digest_of_text(locale ? locale : ""), (uintptr_t)uselocale(NULL)),
        put_back_locale);
    add_cxx_locales(facts);
    add(facts, "setting", "time zone", (uint64_t)timezone, put_back_time_zone);
    add_floating_point(facts);
    add_signals(facts);
    add_limits(facts);
    add_random_state(facts);
    add_each(facts, "/proc/self/fd", add_descriptor);
    add_each(facts, "/proc/self/task", add_thread);
}

void process_remember(void)
{
    tzset(); /* Otherwise the first use of the time zone would count as a change. */
    (void)!getcwd(first_directory, sizeof first_directory);
    snprintf(first_locale, sizeof first_locale, "%s", setlocale(LC_ALL, NULL));
    add_all(&before);
}

static const struct fact *counterpart(const struct page_array *facts, const struct fact *wanted)
{
    const struct fact *items = facts->items;
    for (size_t i = 0; i < facts->count; i++)
        if (items[i].key == wanted->key && strcmp(items[i].kind, wanted->kind) == 0)
            return &items[i];
    return NULL;
}

/* Either may be NULL. */
static void report(const struct fact *old, const struct fact *now)
{
    const struct fact *fact = now ? now : old;
    /* Libraries open files, start pools and draw numbers all the time, and mostly harm nobody. */
    bool is_common = strcmp(fact->kind, "descriptor") == 0 || strcmp(fact->kind, "thread") == 0 ||
                     strcmp(fact->kind, "random") == 0;
    void (*undo)(const struct fact *) = old ? old->put_back : now->remove;
    if (changes_record(fact->kind, fact->name, now ? "" : "gone",
                       is_common ? WIRE_IN_LIBRARY : WIRE_DIRECT, is_common ? 0 : fact->digest) &&
        undo)
        undo(old ? old : now);
}

void process_report(void)
{
    struct page_array after = {0};
    add_all(&after);
    for (size_t i = 0; i < after.count; i++) {
        const struct fact *now = (struct fact *)after.items + i, *old = counterpart(&before, now);
        /* A locale is new only because a test loaded the C++ library. */
        if (old ? old->digest != now->digest : strcmp(now->kind, "locale") != 0)
            report(old, now);
    }
    for (size_t i = 0; i < before.count; i++) {
        const struct fact *old = (struct fact *)before.items + i;
        if (!counterpart(&after, old))
            report(old, NULL);
    }
}
