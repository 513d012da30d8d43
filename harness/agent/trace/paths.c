#include "agent/trace/paths.h"

#include "agent/trace/notes.h"
#include "agent/trace/observe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTECODE_FOLDER "/__pycache__"

static enum trace_actor (*ask_for_actor)(void);
static char bytecode_folder[PATH_MAX];

void paths_ask_for_actor(enum trace_actor (*find_actor)(void))
{
    ask_for_actor = find_actor;
}

void paths_set_bytecode_folder(const char *folder)
{
    if (!folder || folder[0] != '/' || strlen(folder) >= sizeof bytecode_folder)
        return;
    char *last = stpcpy(bytecode_folder, folder) - 1;
    while (last > bytecode_folder && *last == '/')
        *last-- = '\0';
}

/* A caller may have a stack of one page, as the child of a death test does. */
static struct {
    uint64_t taken;
    char paths[64][PATH_MAX];
} room;

/* NULL if there is no log. */
static char *take_room(void)
{
    for (size_t i = 0; notes_header() && i < sizeof room.paths / sizeof *room.paths; i++) {
        uint64_t bit = UINT64_C(1) << i;
        if (!(__atomic_fetch_or(&room.taken, bit, __ATOMIC_ACQUIRE) & bit))
            return room.paths[i];
    }
    notes_add_doubt("uses files from", "too many threads at once");
    return NULL;
}

void paths_return_room(char **path)
{
    if (*path)
        __atomic_fetch_and(&room.taken, ~(UINT64_C(1) << (*path - room.paths[0]) / PATH_MAX),
                           __ATOMIC_RELEASE);
}

#define AUTO_ROOM __attribute__((cleanup(paths_return_room)))

static bool is_within(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    return length > 0 && strncmp(path, folder, length) == 0 && strchr("/", path[length]);
}

static bool name_descriptor(int fd, char name[PATH_MAX])
{
    char link[32] = "/proc/self/fd/", *end = link + strlen(link);
    for (int rest = fd; rest >= 10; rest /= 10)
        end++;
    for (int rest = fd; *end != '/'; rest /= 10)
        *end-- = (char)('0' + rest % 10);
    ssize_t length = fd < 0 ? -1 : readlink(link, name, PATH_MAX - 1);
    name[length < 0 ? 0 : length] = '\0';
    return name[0] == '/';
}

/* It keeps "..", whose meaning depends on links. */
static bool append_parts(char whole[PATH_MAX], const char *path)
{
    size_t length = strcmp(whole, "/") == 0 ? 0 : strlen(whole);
    for (size_t size; *path; path += size + (path[size] == '/')) {
        size = strcspn(path, "/");
        if (size == 0 || (size == 1 && *path == '.'))
            continue;
        if (length + 1 + size >= PATH_MAX)
            return false;
        whole[length++] = '/';
        memcpy(whole + length, path, size);
        length += size;
    }
    stpcpy(whole + length, length > 0 ? "" : "/");
    return true;
}

/* A test may link the project's files into its own folder. */
static void follow_links(char whole[PATH_MAX])
{
    char name[NAME_MAX + 1] = "";
    int fd = open(whole, O_PATH | O_CLOEXEC);
    char *slash = strrchr(whole, '/');
    if (fd < 0 && strlen(slash + 1) <= NAME_MAX) {
        stpcpy(name, slash + 1);
        *slash = '\0';
        fd = open(whole, O_PATH | O_CLOEXEC);
    }
    if (fd < 0 || !name_descriptor(fd, whole) || !append_parts(whole, name))
        stpcpy(whole, notes_header()->scratch);
    if (fd >= 0)
        close(fd);
}

static bool is_of_kernel(const char *path)
{
    return is_within("/proc", path) || is_within("/sys", path) ||
           (is_within("/dev", path) && !is_within("/dev/shm", path));
}

/* Returns false if there is nothing to note about the path. */
static bool make_whole(int at, const char *path, bool follows_links, char *whole)
{
    if (!whole || !path || (!path[0] && at == AT_FDCWD))
        return false;
    whole[0] = '\0';
    if (path[0] != '/' &&
        !(at == AT_FDCWD ? getcwd(whole, PATH_MAX) != NULL : name_descriptor(at, whole)))
        return false;
    if (!append_parts(whole, path)) {
        notes_add_doubt("uses", "a path that is too long");
        return false;
    }
    if (is_within(notes_header()->own_folder, whole))
        return true;
    if (follows_links || is_within(notes_header()->scratch, whole))
        follow_links(whole);
    return !is_within(notes_header()->scratch, whole) && !is_of_kernel(whole);
}

/* Python takes bytecode for its source if the size and the second of the last change are alike. It
 * so misses a second edit within that second. */
static bool is_stale_bytecode(int fd, const char *source)
{
    struct stat of_code, of_source;
    uint32_t head[4]; /* The magic number, flags, the source's time and its size. */
    return fstat(fd, &of_code) == 0 && stat(source, &of_source) == 0 &&
           of_code.st_mtim.tv_sec == of_source.st_mtim.tv_sec &&
           of_code.st_mtim.tv_nsec < of_source.st_mtim.tv_nsec &&
           read(fd, head, sizeof head) == sizeof head && head[1] == 0 &&
           head[2] == (uint32_t)of_source.st_mtim.tv_sec && head[3] == of_source.st_size;
}

/* Turns the path of bytecode into that of its source, which is what Python's result depends on. */
static bool turn_into_source(char whole[PATH_MAX])
{
    char *name = strrchr(whole, '/'), *tag = strstr(name, ".cpython-");
    tag = tag ? tag : strstr(name, ".pypy");
    if (!tag || strcmp(strrchr(tag, '.'), ".pyc") != 0)
        return false;
    int fd = open(whole, O_RDONLY | O_CLOEXEC);
    stpcpy(tag, ".py");
    bool is_apart = is_within(bytecode_folder, whole);
    char *cut = is_apart ? whole : strstr(whole, BYTECODE_FOLDER "/");
    const char *rest = is_apart ? whole + strlen(bytecode_folder) : name;
    if (cut)
        memmove(cut, rest, strlen(rest) + 1);
    if (cut && fd >= 0 && is_stale_bytecode(fd, whole))
        notes_add_doubt("runs bytecode that is older than", whole);
    if (fd >= 0)
        close(fd);
    return cut != NULL;
}

/* Returns false if what is there has no content to compare. */
static bool take_stamp(const char *whole, uint64_t *stamp)
{
    struct stat status;
    if (stat(whole, &status) < 0)
        return true;
    if (S_ISFIFO(status.st_mode))
        notes_add_doubt("uses the pipe", whole);
    *stamp = observe_stamp(&status);
    return S_ISREG(status.st_mode);
}

static void note_whole(enum trace_kind kind, enum trace_actor actor, const char *whole)
{
    struct trace_note note = {.kind = kind, .actor = actor};
    if (!notes_claim(&note, whole))
        return;
    if ((kind == TRACE_READ || kind == TRACE_MODULE) && !take_stamp(whole, &note.value))
        note.kind = TRACE_LOOK;
    if (note.kind == TRACE_LOOK || kind == TRACE_MADE || kind == TRACE_CHANGED ||
        kind == TRACE_SEARCH) {
        struct look look = observe_look(whole);
        note.value = note.kind == TRACE_LOOK ? look.whole : kind == TRACE_MADE ? 0 : look.presence;
        note.other = look.presence;
    } else if (kind == TRACE_LIST) {
        struct listing listing = observe_listing(whole);
        note.value = actor == TRACE_BY_PACKAGE_FINDER ? listing.packages : listing.names;
        note.other = listing.modules;
    }
    notes_append(note, whole);
}

static bool is_in_cache(const char *whole)
{
    return observe_is_in_cache(whole) || is_within(bytecode_folder, whole);
}

static void note_use(enum trace_kind kind, char whole[PATH_MAX])
{
    bool may_meet_removal = kind == TRACE_LOOK && notes_header()->own_folder[0];
    if (is_in_cache(whole) && !may_meet_removal && !(kind == TRACE_READ && turn_into_source(whole)))
        return;
    enum trace_actor actor = kind <= TRACE_LIST && ask_for_actor ? ask_for_actor() : TRACE_BY_SUITE;
    if (actor == TRACE_BY_SOURCE_READER) {
        actor = TRACE_BY_SUITE;
        kind = kind == TRACE_LOOK ? TRACE_READ : kind;
    }
    if (actor == TRACE_BY_PACKAGE_FINDER && kind == TRACE_LOOK)
        note_whole(TRACE_LIST, actor, whole);
    if (!observe_is_by_product(whole) || (kind == TRACE_READ && actor == TRACE_BY_SUITE))
        note_whole(kind, actor, whole);
}

void paths_note(enum trace_kind kind, int at, const char *path)
{
    AUTO_ROOM char *whole = take_room();
    if (make_whole(at, path, false, whole))
        note_use(kind, whole);
    /* What is in a folder that the test made counts as its own work, unless a link leads there. */
    if (whole && notes_header()->has_made_link && kind <= TRACE_LIST &&
        make_whole(at, path, true, whole))
        note_use(kind, whole);
}

static void note_write(enum trace_kind kind, char whole[PATH_MAX])
{
    note_whole(kind, TRACE_BY_SUITE, whole);
    char *slash = strrchr(whole, '/');
    slash[slash == whole] = '\0';
    note_use(TRACE_LOOK, whole);
}

void paths_note_creation(int at, const char *path)
{
    AUTO_ROOM char *whole = take_room();
    if (!make_whole(at, path, false, whole) || is_in_cache(whole) || observe_is_by_product(whole))
        return;
    note_use(TRACE_LOOK, whole);
    if (observe_look(whole).presence == 0)
        note_write(TRACE_MADE, whole);
    else if (notes_header()->own_folder[0])
        note_whole(TRACE_WANTED, TRACE_BY_SUITE, whole);
}

void paths_note_removal(int at, const char *path)
{
    AUTO_ROOM char *whole = take_room();
    paths_note(TRACE_LOOK, at, path);
    paths_note(TRACE_CHANGED, at, path);
    /* Python and its tools can share their caches, but not with a test that clears them. */
    if (make_whole(at, path, false, whole) && notes_header()->own_folder[0] && is_in_cache(whole))
        note_whole(TRACE_CHANGED, TRACE_BY_SUITE, whole);
}

void paths_note_new_link(int at, const char *path)
{
    AUTO_ROOM char *whole = take_room();
    if (!make_whole(at, path, false, whole))
        return;
    note_use(TRACE_LOOK, whole);
    if (notes_header()->own_folder[0])
        paths_note_creation(at, path);
    notes_header()->has_made_link = true;
}

void paths_note_open(int at, const char *path, int flags)
{
    AUTO_ROOM char *whole = take_room();
    int access = flags & O_ACCMODE;
    if (flags & (O_PATH | O_DIRECTORY)) { /* O_TMPFILE has the second too. */
        paths_note(TRACE_LOOK, at, path);
    } else if (flags & O_CREAT && flags & O_EXCL) {
        paths_note_creation(at, path);
    } else if (access == O_RDONLY) {
        paths_note(TRACE_READ, at, path);
    } else if (make_whole(at, path, false, whole) && !is_in_cache(whole) &&
               !observe_is_by_product(whole)) {
        if (access == O_RDWR && !(flags & O_TRUNC))
            note_use(TRACE_READ, whole);
        else if (!(flags & O_CREAT))
            note_use(TRACE_LOOK, whole);
        note_write(flags & O_TRUNC ? TRACE_MADE : TRACE_CHANGED, whole);
    }
}

/* Drops each ".." with the part before it, as harness does with the paths that it hides. */
static void resolve_parents(char *whole)
{
    for (char *dots = whole; (dots = strstr(dots, "/.."));) {
        char *rest = dots + strlen("/.."), *start = memrchr(whole, '/', (size_t)(dots - whole));
        dots = start && strchr("/", *rest) ? memmove(start, rest, strlen(rest) + 1) : rest;
    }
}

const char *paths_divert(int at, const char *path, char **stand_in)
{
    const struct trace_header *header = notes_header();
    if (!header || !header->is_hiding || !header->hidden[0] || !path || !path[0])
        return path;
    AUTO_ROOM char *whole = take_room();
    int errno_of_caller = errno;
    bool is_whole = make_whole(at, path, false, whole);
    errno = errno_of_caller;
    if (!is_whole)
        return path;
    resolve_parents(whole);
    size_t number = 0;
    for (const char *hidden = header->hidden; *hidden; hidden += strlen(hidden) + 1, number++)
        if (is_within(hidden, whole) && (*stand_in = take_room()) &&
            snprintf(*stand_in, PATH_MAX, "%s" TRACE_STAND_IN "%zu%s", header->own_folder, number,
                     whole + strlen(hidden)) < PATH_MAX)
            return *stand_in;
    return path;
}

void paths_stop_hiding(int at, const char *path)
{
    AUTO_ROOM char *stand_in = NULL;
    if (paths_divert(at, path, &stand_in) == path)
        return;
    char *hidden = notes_header()->hidden, *rest;
    const char *name = stand_in + strlen(notes_header()->own_folder) + strlen(TRACE_STAND_IN);
    for (unsigned long number = strtoul(name, &rest, 10); number > 0; number--)
        hidden += strlen(hidden) + 1;
    hidden[0] = '-'; /* No path starts like that, and the others keep their numbers. */
}
