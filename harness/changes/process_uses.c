#include "changes/process_uses.h"

#include "agent/trace/log.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

struct path_facts {
    bool is_made;    /* All that it holds is the process's own work. */
    bool is_changed; /* A part of it is. */
    bool was_missing;
    bool is_module, is_private;
    uint64_t version; /* Of a module. */
    char name[];
};

struct reading {
    struct process_uses *process;
    struct knowledge *knowledge;
    struct map *written;
    const struct trace_note *runtime; /* NULL once it has been passed, or if there is none. */
    bool takes_environment;
};

static struct path_facts *own_facts(struct process_uses *process, const char *name)
{
    struct path_facts *facts = map_get(&process->paths, name);
    if (!facts) {
        facts = xcalloc(1, sizeof *facts + strlen(name) + 1);
        map_put(&process->paths, memcpy(facts->name, name, strlen(name)), facts);
    }
    return facts;
}

static const struct path_facts *find_module(const struct process_uses *process, const char *name)
{
    for (; process; process = process->parent) {
        const struct path_facts *facts = map_get(&process->paths, name);
        if (facts && facts->is_module)
            return facts;
    }
    return NULL;
}

/* The first write to the path, or the making of a folder above it. NULL if there was none. */
static const struct path_facts *find_write(const struct process_uses *process, const char *name)
{
    if (!process)
        return NULL;
    const struct path_facts *facts = find_write(process->parent, name);
    if (facts || !process->has_written)
        return facts;
    facts = map_get(&process->paths, name);
    if (facts && (facts->is_made || facts->is_changed))
        return facts;
    AUTO_FREE char *folder = xstrdup(name);
    for (char *slash; !strstr(name, "/../") && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        if ((facts = map_get(&process->paths, folder)) && facts->is_made)
            return facts;
    }
    return NULL;
}

static void add(struct reading *reading, bool only_for_listing, enum use_kind kind,
                const char *name, uint32_t line, uint64_t value)
{
    struct process_uses *process = reading->process;
    ARRAY_PUSH(only_for_listing ? &process->listing_uses : &process->uses,
               use_of(&reading->knowledge->table, kind, name, line, value));
}

static void add_doubt(struct process_uses *process, const char *phrase)
{
    if (!process->doubt)
        process->doubt = xstrdup(phrase);
}

static void read_write(struct reading *reading, const struct trace_note *note, const char *name)
{
    struct path_facts *facts = own_facts(reading->process, name);
    facts->is_made |= note->kind == TRACE_MADE;
    facts->was_missing |= !facts->is_changed && note->value == 0;
    facts->is_changed = reading->process->has_written = true;
    if (!map_get(reading->written, name)) {
        char *kept = xstrdup(name);
        map_put(reading->written, kept, kept);
    }
}

/* Returns whether the process has written the path, in which case that is all to say about it. */
static bool read_own_work(struct reading *reading, const struct trace_note *note, const char *name)
{
    const struct path_facts *write = find_write(reading->process, name);
    if (!write || write->is_made)
        return write != NULL;
    if (write->was_missing)
        add(reading, false, USE_PRESENCE, name, 0, 0);
    else if (note->kind == TRACE_READ && note->value != 0)
        add(reading, false, USE_CONTENT, name, 0, USE_UNKNOWN);
    return true;
}

static uint64_t content_of(struct reading *reading, const struct trace_note *note, const char *name)
{
    return world_content_at(&reading->knowledge->world, name, note->value);
}

static void read_use_of_path(struct reading *reading, const struct trace_note *note,
                             const char *name)
{
    /* Before a runtime has attached, it is only finding itself and its first modules. */
    enum trace_actor actor = reading->runtime ? TRACE_BY_FRAMEWORK : note->actor;
    bool is_module = find_module(reading->process, name) != NULL;
    if (note->kind == TRACE_READ) {
        add(reading, is_module && actor != TRACE_BY_SUITE, USE_CONTENT, name, 0,
            content_of(reading, note, name));
    } else if (note->kind == TRACE_LIST && actor == TRACE_BY_PACKAGE_FINDER) {
        add(reading, false, USE_PACKAGE_NAMES, name, 0, note->value);
    } else if (note->kind == TRACE_LIST) {
        bool sees_all = actor == TRACE_BY_SUITE || reading->process->collects_any_file;
        add(reading, actor != TRACE_BY_SUITE, sees_all ? USE_NAMES : USE_MODULE_NAMES, name, 0,
            sees_all ? note->value : note->other);
    } else if (note->kind == TRACE_SEARCH) {
        add(reading, false, USE_PRESENCE, name, 0, note->value);
    } else {
        bool sees_size = actor == TRACE_BY_SUITE && !is_module;
        bool is_passing = actor == TRACE_BY_FRAMEWORK || (actor == TRACE_BY_IMPORT && is_module);
        add(reading, is_passing, sees_size ? USE_LOOK : USE_PRESENCE, name, 0,
            sees_size ? note->value : note->other);
    }
}

static void read_part_of_module(struct reading *reading, const struct trace_note *note,
                                const char *name)
{
    const struct path_facts *module = find_module(reading->process, name);
    if (!module)
        return;
    enum use_kind kind = note->kind == TRACE_FUNCTION                       ? USE_FUNCTION
                         : note->kind == TRACE_MODULE && module->is_private ? USE_EFFECTS
                                                                            : USE_SHAPE;
    add(reading, false, kind, name, note->line, module->version);
    if (note->kind == TRACE_MODULE)
        add(reading, true, USE_CONTENT, name, 0, module->version);
}

static void add_variable(struct reading *reading, bool only_for_listing, const char *name)
{
    add(reading, only_for_listing, USE_VARIABLE, name, 0,
        world_value(&reading->knowledge->world, USE_VARIABLE, name));
}

/* A script that only chooses the interpreter, as pyenv's does, matters by its choice. */
static void read_whole_environment(struct reading *reading, const char *program)
{
    AUTO_STRING_LIST names = {0};
    bool is_launcher = reading->runtime != NULL;
    if (is_launcher && text_equals(program, trace_note_text(reading->runtime)))
        return;
    reading->takes_environment |= !is_launcher;
    world_add_steady_variables(&names);
    for (size_t i = 0; i < names.count; i++)
        add_variable(reading, is_launcher, names.items[i]);
    add(reading, is_launcher, USE_VARIABLE_NAMES, "", 0,
        world_value(&reading->knowledge->world, USE_VARIABLE_NAMES, ""));
}

static void add_variables_of_scripts(struct reading *reading)
{
    for (size_t i = 0, count = reading->process->uses.count; i < count; i++) {
        const struct use *use = reading->process->uses.items[i];
        const struct string_list *names =
            use->kind == USE_CONTENT
                ? world_unsteady_variables_in(&reading->knowledge->world, use->name)
                : NULL;
        for (size_t j = 0; names && j < names->count; j++)
            add_variable(reading, false, names->items[j]);
    }
}

/* A framework looks at each name that it has listed, such as an editor's swap file. */
static bool is_idle_look(const struct trace_note *note)
{
    return note->kind == TRACE_LOOK && note->actor == TRACE_BY_FRAMEWORK && note->value != 0;
}

static void read_note(struct reading *reading, const struct trace_note *note)
{
    const char *text = trace_note_text(note),
               *name = world_name_of(&reading->knowledge->world, text);
    if (note->kind == TRACE_MADE || note->kind == TRACE_CHANGED)
        read_write(reading, note, name);
    else if (is_idle_look(note) ||
             (note->kind <= TRACE_FUNCTION && read_own_work(reading, note, name)))
        return;
    else if (note->kind <= TRACE_SEARCH)
        read_use_of_path(reading, note, name);
    else if (note->kind <= TRACE_FUNCTION && note->kind != TRACE_PRIVATE_MODULE)
        read_part_of_module(reading, note, name);
    else if (note->kind == TRACE_VARIABLE)
        add_variable(reading, false, text);
    else if (note->kind == TRACE_ENVIRONMENT)
        read_whole_environment(reading, text);
    else if (note->kind == TRACE_SOCKET)
        reading->process->made_socket = true;
    else if (note->kind == TRACE_DOUBT)
        add_doubt(reading->process, text);
    else if (note == reading->runtime)
        reading->runtime = NULL;
}

/* A file that cannot be kept is no module here, and so counts as a whole. */
static void learn_module(struct reading *reading, const struct trace_note *note, const char *name)
{
    uint64_t version = content_of(reading, note, name);
    if (version != USE_UNKNOWN &&
        !sources_read(&reading->knowledge->sources, trace_note_text(note), version))
        return;
    struct path_facts *facts = own_facts(reading->process, name);
    facts->is_module = true;
    facts->version = version;
}

/* These notes change the meaning of earlier ones. */
static void look_ahead(struct reading *reading, const struct trace_note *note)
{
    const char *name = world_name_of(&reading->knowledge->world, trace_note_text(note));
    if (note->kind == TRACE_MODULE)
        learn_module(reading, note, name);
    else if (note->kind == TRACE_PRIVATE_MODULE)
        own_facts(reading->process, name)->is_private = true;
    else if (note->kind == TRACE_ANY_FILE)
        reading->process->collects_any_file = true;
    else if (note->kind == TRACE_RUNTIME)
        reading->runtime = note;
}

void process_uses_read(struct process_uses *process, struct knowledge *knowledge,
                       const struct trace *trace, struct map *written)
{
    struct reading reading = {process, knowledge, written};
    size_t offset = 0;
    for (const struct trace_note *note;
         (note = trace_next_note(trace->notes.data, trace->notes.length, &offset));)
        look_ahead(&reading, note);
    offset = 0;
    for (const struct trace_note *note;
         (note = trace_next_note(trace->notes.data, trace->notes.length, &offset));)
        read_note(&reading, note);
    if (reading.takes_environment)
        add_variables_of_scripts(&reading);
    if (trace->gap || offset != trace->notes.length)
        add_doubt(process, trace->gap ? trace->gap : "could not be traced to its end");
}

void process_uses_release(struct process_uses *process)
{
    use_list_release(&process->uses);
    use_list_release(&process->listing_uses);
    free(process->doubt);
    map_release_with_values(&process->paths);
}
