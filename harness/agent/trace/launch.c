#include "agent/trace/launch.h"

#include "agent/trace/notes.h"
#include "agent/trace/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A variable that the tracer replaces travels under this prefix. */
#define KEPT "HARNESS_TRACE_KEEPS_"
#define PRELOAD "LD_PRELOAD="
#define SANITIZER "ASAN_OPTIONS="
#define SETTING TRACE_VARIABLE_NAME "="
#define ANY_LINK_ORDER "verify_asan_link_order=0:" /* Or ASan refuses to come after the tracer. */

enum {
    HEAD_BYTES = 256,
    MOST_INTERPRETERS = 5,
    MOST_ADDED = 5,
    MOST_ON_STACK = 2048
};

extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

static const char *value_of(const char *variable, const char *lead)
{
    return strncmp(variable, lead, strlen(lead)) == 0 ? variable + strlen(lead) : NULL;
}

static bool is_replaced(const char *variable)
{
    return value_of(variable, PRELOAD) || value_of(variable, SANITIZER);
}

static const char *look_up(char *const *environment, const char *lead)
{
    for (; environment && *environment; environment++)
        if (value_of(*environment, lead))
            return value_of(*environment, lead);
    return NULL;
}

/* Another loader, such as musl's or Nix's, would refuse the tracer. */
static bool has_usual_loader(int fd, const ElfW(Ehdr) * header)
{
    for (size_t i = 0; i < header->e_phnum; i++) {
        ElfW(Phdr) segment = {0};
        char loader[HEAD_BYTES] = "";
        if (pread(fd, &segment, sizeof segment, (off_t)(header->e_phoff + i * sizeof segment)) >
                0 &&
            segment.p_type == PT_INTERP)
            return pread(fd, loader, sizeof loader - 1, (off_t)segment.p_offset) > 0 &&
                   value_of(loader, "/lib") && !strstr(loader, "musl");
    }
    return false;
}

/* Notes the program and its interpreters. Returns false if one of them would ignore the tracer. */
static bool takes_tracer(int at, const char *path)
{
    union {
        char text[HEAD_BYTES + 1];
        ElfW(Ehdr) elf;
    } head;
    for (int depth = 0; depth < MOST_INTERPRETERS; depth++, at = AT_FDCWD) {
        struct stat status;
        paths_note(TRACE_LOOK, at, path);
        paths_note(TRACE_READ, at, path);
        if (fstatat(at, path, &status, 0) < 0 || !S_ISREG(status.st_mode))
            return true; /* It will not start. */
        int fd = openat(at, path, O_RDONLY | O_CLOEXEC);
        memset(&head, 0, sizeof head);
        bool is_fit = fd >= 0 && read(fd, &head, HEAD_BYTES) >= 0;
        if (is_fit && value_of(head.text, ELFMAG))
            is_fit = !(status.st_mode & (S_ISUID | S_ISGID)) &&
                     head.elf.e_ident[EI_CLASS] == own_header.e_ident[EI_CLASS] &&
                     head.elf.e_machine == own_header.e_machine && has_usual_loader(fd, &head.elf);
        if (fd >= 0)
            close(fd);
        if (!is_fit || !value_of(head.text, "#!"))
            return is_fit;
        char *interpreter = head.text + 2 + strspn(head.text + 2, " \t");
        interpreter[strcspn(interpreter, " \t\n")] = '\0';
        path = interpreter;
    }
    return true;
}

/* The process may have given up the right to read the tracer, or be a harness that traces too. */
static bool can_pass_on(char *const *environment)
{
    return !look_up(environment, SETTING) &&
           faccessat(AT_FDCWD, notes_header()->tracer, R_OK, AT_EACCESS) == 0;
}

static size_t room_to_add(char *const *environment)
{
    size_t bytes = sizeof PRELOAD + sizeof SANITIZER ANY_LINK_ORDER + sizeof SETTING +
                   strlen(notes_header()->tracer) + 1 + strlen(notes_setting());
    for (; environment && *environment; environment++)
        bytes += is_replaced(*environment) ? sizeof KEPT + 2 * strlen(*environment) : 0;
    return bytes;
}

static char *join(char **room, const char *lead, const char *first, const char *gap,
                  const char *second)
{
    char *start = *room;
    *room = stpcpy(stpcpy(stpcpy(stpcpy(start, lead), first), gap), second) + 1;
    return start;
}

/* Fills `result`, which ends with NULL. With `is_whole` it has the untouched variables too. */
static void add_tracer(char *const *environment, bool is_whole, char *room, char **result)
{
    const char *preload = look_up(environment, PRELOAD);
    const char *options = look_up(environment, SANITIZER);
    for (; environment && *environment; environment++) {
        if (is_replaced(*environment))
            *result++ = join(&room, KEPT, *environment, "", "");
        else if (is_whole)
            *result++ = *environment;
    }
    *result++ =
        join(&room, PRELOAD, preload ? preload : "", preload ? ":" : "", notes_header()->tracer);
    *result++ = join(&room, SANITIZER, ANY_LINK_ORDER, "", options ? options : "");
    *result++ = join(&room, SETTING, notes_setting(), "", "");
    *result = NULL;
}

static size_t count_of(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

static void await(int count)
{
    __atomic_fetch_add(&notes_header()->awaited, count, __ATOMIC_RELAXED);
}

int launch_traced(int at, const char *path, char *const *environment, launch_function *start,
                  void *context)
{
    if (!notes_header() || !path)
        return start(environment, context);
    int saved_errno = errno;
    bool is_traced = takes_tracer(at, path) && can_pass_on(environment);
    if (!is_traced)
        notes_add_doubt("runs a program that cannot be traced,", path);
    errno = saved_errno;
    if (!is_traced)
        return start(environment, context);
    /* The stack may be small. But what a child of vfork maps stays in its parent, so that is only
     * for a large environment. */
    size_t slots = count_of(environment) + MOST_ADDED;
    size_t bytes = slots * sizeof(char *) + room_to_add(environment);
    char *on_stack[bytes > MOST_ON_STACK ? 1 : bytes / sizeof(char *) + 1];
    char **traced = bytes > MOST_ON_STACK ? mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                          : on_stack;
    if (traced != MAP_FAILED)
        add_tracer(environment, true, (char *)(traced + slots), traced);
    await(1);
    int result = start(traced == MAP_FAILED ? environment : traced, context);
    if (result != 0)
        await(-1);
    if (traced != on_stack && traced != MAP_FAILED)
        munmap(traced, bytes);
    return result;
}

/* Looks along PATH as execvp does. */
static bool search(const char *name, const char *rest, char *found)
{
    bool is_found = false;
    notes_add(TRACE_VARIABLE, "PATH", 0);
    for (size_t size; !is_found && rest; rest = rest[size] ? rest + size + 1 : NULL) {
        struct stat status;
        size = strcspn(rest, ":");
        stpcpy(stpcpy(mempcpy(found, rest, size), size > 0 ? "/" : ""), name);
        paths_note(TRACE_LOOK, AT_FDCWD, found);
        is_found = access(found, X_OK) == 0 && stat(found, &status) == 0 && S_ISREG(status.st_mode);
    }
    return is_found;
}

int launch_traced_on_path(const char *name, char *const *environment, launch_function *start,
                          void *context)
{
    if (!notes_header() || !name || strchr(name, '/'))
        return launch_traced(AT_FDCWD, name, environment, start, context);
    const char *folders = look_up(environ, "PATH=");
    int saved_errno = errno;
    size_t longest = 0;
    folders = folders ? folders : "/bin:/usr/bin";
    for (const char *rest = folders; *rest; rest++)
        longest = strcspn(rest, ":") > longest ? strcspn(rest, ":") : longest;
    char found[longest + 1 + strlen(name) + 1];
    bool is_found = search(name, folders, found);
    errno = saved_errno;
    return launch_traced(AT_FDCWD, is_found ? found : name, environment, start, context);
}

static char *add_quoted(char *end, const char *text)
{
    end = stpcpy(end, " '");
    for (; *text; text++)
        end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
    return stpcpy(end, "'");
}

char *launch_wrap_command(const char *command)
{
    if (!notes_header() || !command)
        return NULL;
    char room[room_to_add(environ)], *added[count_of(environ) + MOST_ADDED];
    char *wrapped = takes_tracer(AT_FDCWD, "/bin/sh") && can_pass_on(environ)
                        ? malloc(4 * (sizeof room + strlen(command)) + HEAD_BYTES)
                        : NULL;
    if (!wrapped) {
        notes_add_doubt("runs a command that cannot be traced,", command);
        return NULL;
    }
    add_tracer(environ, false, room, added);
    char *end = stpcpy(wrapped, "export");
    for (char **variable = added; *variable; variable++)
        end = add_quoted(end, *variable);
    stpcpy(add_quoted(stpcpy(end, "; exec /bin/sh -c"), command), " sh");
    await(1);
    return wrapped;
}

void launch_arrive(void)
{
    const char *setting = look_up(environ, SETTING);
    if (!setting)
        return;
    char **kept = environ;
    for (char **place = environ; *place; place++) {
        char *variable = *place;
        *place = NULL;
        if (!is_replaced(variable) && !value_of(variable, SETTING))
            *kept++ = variable + (value_of(variable, KEPT) ? strlen(KEPT) : 0);
    }
    paths_set_bytecode_folder(look_up(environ, "PYTHONPYCACHEPREFIX="));
    if (notes_open(setting))
        await(-1);
}
