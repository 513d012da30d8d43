#include "order/state/leaked_state.h"

#include "adapter/adapter.h"
#include "agent/wire.h"
#include "base/demangle.h"
#include "base/path.h"
#include "base/text.h"
#include "order/state/references.h"
#include "order/state/variables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_NAME = 200,
    LONGEST_USER = 80,
    MOST_CHANGES_PER_LIBRARY = 2000,
    /* The agent skips the middle of a long change, at a place that depends on the neighbours. */
    MOST_DIGESTED_BYTES = 256,
    UNNAMED_BYTES = 4, /* What is taken for one variable where there is no symbol. */
};

_Static_assert((int)WIRE_DIRECT == (int)STATE_DIRECT, "weights are sent as they are");

/* The changes to one variable. */
struct spot {
    struct variable *variable; /* NULL if it has no symbol. */
    const char *user;          /* Without a symbol: a function that uses it, or NULL. */
    uint64_t offset, first_change, digest;
    size_t digested_bytes;
    bool is_thread_local, changed_itself, had_value;
};

struct library {
    const char *path;
    bool is_own; /* The program, or a library of its project. */
    struct variables *variables;
    ARRAY_OF(struct spot);
};

static void add_change(struct state_list *state, struct state_change change)
{
    size_t length = strlen(change.name);
    AUTO_FREE char *start = text_repaired(change.name, SMALLER(length, LONGEST_NAME));
    change.kind = text_repaired_string(change.kind);
    change.name = xformat("%s%s", start, length > LONGEST_NAME ? "..." : "");
    change.location =
        change.location && *change.location ? text_repaired_string(change.location) : NULL;
    ARRAY_PUSH(state, change);
}

static void add_named(struct state_list *state, const struct wire_record *record)
{
    char *text = (char *)wire_record_text(record), *end = text + record->length;
    if (text[0] < '0' || text[0] > '0' + STATE_DIRECT)
        return;
    char *name = text + strlen(text) + 1;
    char *location = name < end ? name + strlen(name) + 1 : NULL;
    if (!location || location > end)
        return;
    struct state_change change = {text + 1, name, location, text[0] - '0', (uint64_t)record->value};
    string_list_format(&change.put_back, "%c%" PRIx64, WIRE_PUT_BACK,
                       wire_state_key(text, record->length));
    add_change(state, change);
}

static struct spot *spot_at(struct library *library, uint64_t offset, bool is_thread_local)
{
    struct variable *variable = variables_at(library->variables, offset, is_thread_local);
    struct spot *last = library->count > 0 ? &library->items[library->count - 1] : NULL;
    uint64_t start = variable ? variable->offset : offset - offset % UNNAMED_BYTES;
    if (!last || last->offset != start || last->is_thread_local != is_thread_local)
        ARRAY_PUSH(library, (struct spot){variable, NULL, start, offset,
                                          .is_thread_local = is_thread_local});
    return &library->items[library->count - 1];
}

static void add_line(struct library *library, const struct wire_record *record)
{
    struct wire_changed_line line;
    memcpy(&line, wire_record_text(record), sizeof line);
    for (unsigned i = 0; i < WIRE_LINE_BYTES; i++) {
        uint64_t offset = line.offset + i;
        bool changed = line.changed >> i & 1;
        if (!(changed || line.heap_changed >> i & 1) ||
            (!line.is_thread_local && variables_is_bookkeeping(library->variables, offset)))
            continue;
        struct spot *spot = spot_at(library, offset, line.is_thread_local);
        spot->had_value |= !(line.was_zero >> i & 1);
        spot->changed_itself |= changed;
        if (changed && spot->digested_bytes++ < MOST_DIGESTED_BYTES)
            spot->digest = (spot->digest ^ (offset << 8 | line.bytes[i])) * UINT64_C(0x100000001b3);
    }
}

/* The outermost scope of a mangled name, whether that is a variable's or a function's static's. */
static const char *outermost_scope(const char *symbol)
{
    const char *rest = text_after(symbol, "_Z");
    return rest ? rest + strspn(rest, "ZNKL") : "";
}

/* Whether it belongs to a test framework, the compiler's runtime or a tool such as a sanitizer. */
static bool is_framework_symbol(const char *symbol)
{
    static const char *const scopes[] = {
        "9__gnu_cxx*", "11__sanitizer*", "6__asan*",          "6__lsan*",
        "6__tsan*",    "7__ubsan*",      "14__interception*", NULL};
    static const char *const globs[] = {"_ZGV*",       "_ZGR*",           "__gcov*",
                                        "__llvm_*",    "__asan_*",        "__tls_guard*",
                                        "environ",     "environ@*",       "__environ*",
                                        "completed.*", "_ZStL8__ioinit*", "__libc_single_threaded*",
                                        "__pyx_*",     "*__Pyx_*",        NULL};
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++) {
        const char *scope = (*adapter)->mangled_namespace;
        if ((scope && text_starts_with(outermost_scope(symbol), scope)) ||
            text_matches_any_glob(symbol, (*adapter)->own_symbols))
            return true;
    }
    return text_matches_any_glob(outermost_scope(symbol), scopes) ||
           text_matches_any_glob(symbol, globs);
}

/* Without the loader's "@VERSION" and the compiler's ".1" or ".lto_priv.0". */
static char *source_name(const char *whole_symbol)
{
    AUTO_FREE char *symbol = xstrndup(whole_symbol, strcspn(whole_symbol, "@."));
    char *name = demangle(*symbol ? symbol : whole_symbol);
    for (char *tag; (tag = strstr(name, "[abi:")) && strchr(tag, ']');)
        memmove(tag, strchr(tag, ']') + 1, strlen(strchr(tag, ']')));
    return name;
}

static enum state_weight weight_of(const struct library *library, const struct spot *spot,
                                   bool is_first_use)
{
    if (!spot->variable)
        return spot->had_value ? STATE_UNNAMED : STATE_INCIDENTAL;
    if (library->is_own)
        return is_first_use || text_starts_with(outermost_scope(spot->variable->symbol), "St")
                   ? STATE_UNNAMED
                   : STATE_DIRECT;
    return is_first_use ? STATE_INCIDENTAL : STATE_IN_LIBRARY;
}

static char *location_of(const struct spot *spot, const char *file)
{
    if (spot->variable)
        return xstrdup(spot->variable->location ? spot->variable->location : file);
    if (!spot->user)
        return spot->is_thread_local ? xstrdup("thread-local") : NULL;
    AUTO_FREE char *function = source_name(spot->user);
    return xformat("used by %.*s%s", LONGEST_USER, function,
                   strlen(function) > LONGEST_USER ? "..." : "");
}

static void add_bytes(struct string_list *put_back, const struct library *library,
                      const struct spot *spot)
{
    string_list_format(put_back, "%c%" PRIx64 " %" PRIx64 " %d %s", WIRE_PUT_BACK_BYTES,
                       spot->offset, spot->variable ? spot->variable->size : UNNAMED_BYTES,
                       spot->is_thread_local, library->path);
}

/* `guards` has the guard of each static that was first used just now. They go back together. */
static void add_spot(struct state_list *state, const struct library *library,
                     const struct spot *spot, const struct map *guards)
{
    const char *file = path_name(library->path);
    const struct variable *variable = spot->variable;
    const char *mangled = variable ? text_after(variable->symbol, "_Z") : NULL;
    const struct spot *guard = mangled ? map_get(guards, mangled) : NULL;
    AUTO_FREE char *name =
        variable ? source_name(variable->symbol) : xformat("%s+0x%" PRIx64, file, spot->offset);
    AUTO_FREE char *location = location_of(spot, file);
    struct state_change change = {
        spot->changed_itself ? "global" : "heap", name,         location,
        weight_of(library, spot, guard),          spot->digest, variable ? 0 : spot->offset};
    add_bytes(&change.put_back, library, spot);
    if (guard)
        add_bytes(&change.put_back, library, guard);
    add_change(state, change);
}

static bool needs_user(const struct spot *spot)
{
    return !spot->variable && !spot->is_thread_local;
}

static void find_users(struct library *library)
{
    struct {
        ARRAY_OF(struct reference);
    } references = {0};
    for (size_t i = 0; i < library->count; i++)
        if (needs_user(&library->items[i]))
            ARRAY_PUSH(&references, (struct reference){library->items[i].first_change});
    references_find(variables_file(library->variables), references.items, references.count);
    for (size_t i = library->count; references.count > 0; i--)
        if (needs_user(&library->items[i - 1]))
            library->items[i - 1].user = references.items[--references.count].function;
    free(references.items);
}

static void finish_library(const struct state_reader *reader, struct state_list *state,
                           struct library *library)
{
    if (!library->variables)
        return;
    AUTO_MAP guards = {0};
    for (size_t i = 0; i < library->count; i++) {
        struct variable *variable = library->items[i].variable;
        if (variable && text_starts_with(variable->symbol, "_ZGV"))
            map_put(&guards, text_after(variable->symbol, "_ZGV"), &library->items[i]);
        if (variable)
            variable->is_wanted = !is_framework_symbol(variable->symbol);
    }
    if (!reader->skips_locations) {
        variables_locate(library->variables);
        find_users(library);
    }
    for (size_t i = 0; i < library->count; i++)
        if (!library->items[i].variable || library->items[i].variable->is_wanted)
            add_spot(state, library, &library->items[i], &guards);
    free(library->items);
    *library = (struct library){0};
}

static struct variables *variables_of(struct state_reader *reader, const char *path)
{
    if (!map_get(&reader->variables, path)) {
        string_list_add(&reader->paths, path);
        map_put(&reader->variables, reader->paths.items[reader->paths.count - 1],
                variables_open(path));
    }
    return map_get(&reader->variables, path);
}

static void leave_out(struct state_reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);

static void leave_out(struct state_reader *reader, const char *format, ...)
{
    FORMAT_ARGUMENTS(format);
    AUTO_FREE char *phrase = text_repaired_string(formatted);
    if (!string_list_has(&reader->left_out, phrase))
        string_list_add(&reader->left_out, phrase);
}

void leaked_state_read(struct state_reader *reader, const char *records, size_t length,
                       struct state_list *state)
{
    struct library library = {0};
    size_t offset = 0;
    for (const struct wire_record *record; (record = wire_next_record(records, length, &offset));) {
        const char *text = wire_record_text(record);
        bool is_line = record->kind == RECORD_STATE_LINE && library.variables &&
                       record->length == sizeof(struct wire_changed_line);
        if (record->kind == RECORD_STATE_LIBRARY) {
            finish_library(reader, state, &library);
            library = (struct library){text, record->value || !path_is_installed(text),
                                       variables_of(reader, text)};
        } else if (is_line && library.count < MOST_CHANGES_PER_LIBRARY) {
            add_line(&library, record);
        } else if (is_line) {
            leave_out(reader, "the changes in %s after the first %d", path_name(library.path),
                      MOST_CHANGES_PER_LIBRARY);
        } else if (record->kind == RECORD_STATE_LIMIT) {
            leave_out(reader, "%s", text);
        } else if (record->kind == RECORD_STATE) {
            finish_library(reader, state, &library);
            add_named(state, record);
        }
    }
    finish_library(reader, state, &library);
}

void state_reader_release(struct state_reader *reader)
{
    for (size_t i = 0; i < reader->paths.count; i++)
        variables_close(map_get(&reader->variables, reader->paths.items[i]));
    map_release(&reader->variables);
    string_list_release(&reader->paths);
    string_list_release(&reader->left_out);
}
