/* The tracer's start and end, and the calls that load libraries or read variables. */
#include "agent/trace/tracer.h"

#include "agent/own_calls.h"
#include "agent/trace/calls.h"
#include "agent/trace/launch.h"
#include "agent/trace/libraries.h"
#include "agent/trace/notes.h"
#include "agent/trace/paths.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

/* Other libraries' constructors may call before ours has run. Until then, the tracer's own calls
 * come back to it. */
static bool has_arrived, is_bound, is_inside;

bool tracer_enter(void)
{
    if (is_inside || (!has_arrived && !environ))
        return false;
    if (is_bound)
        libraries_note_opened();
    else
        is_inside = true;
    if (!has_arrived) {
        has_arrived = true;
        launch_arrive();
    }
    return true;
}

void tracer_leave(void)
{
    if (!is_bound)
        is_inside = false;
}

__attribute__((constructor)) static void start(void)
{
    NOTING(own_calls_bind_past_sanitizer(), next_find_all(), libraries_note_first());
    is_bound = true;
}

__attribute__((destructor)) static void end(void)
{
    NOTING(libraries_note_new());
}

static bool wants_only_paths(void)
{
    return notes_header() && notes_header()->own_folder[0];
}

static void hide_files(bool is_hiding)
{
    if (is_hiding)
        notes_add(TRACE_LAST_TEST, "", 0);
    if (notes_header())
        notes_header()->is_hiding = is_hiding;
}

const struct tracer harness_tracer = {notes_open,       libraries_note_new,  notes_add,
                                      paths_note,       paths_ask_for_actor, _DYNAMIC,
                                      wants_only_paths, hide_files};

/* The loader takes the search path from whoever calls dlopen, so that must still be the suite. */
#if __has_attribute(musttail)
#define RETURN_BY_JUMP __attribute__((musttail)) return
#define OPTIMISED
#else
#define RETURN_BY_JUMP return
#define OPTIMISED __attribute__((optimize("O2", "optimize-sibling-calls")))
#endif

static void note_opening(const char *name, int flags, const void *caller)
{
    if (flags & RTLD_DEEPBIND && name) /* That library's calls go straight to libc. */
        NOTING(notes_add_doubt("uses RTLD_DEEPBIND for", name));
    NOTING(libraries_note_opening(name, caller));
}

DECLARE_NEXT(dlopen);
OPTIMISED AGENT_EXPORT void *traced_dlopen(const char *name, int flags) __asm__("dlopen");
OPTIMISED void *traced_dlopen(const char *name, int flags)
{
    note_opening(name, flags, __builtin_return_address(0));
    RETURN_BY_JUMP NEXT(dlopen)(name, flags);
}

TRACE(int, dlclose, (void *library), (library), libraries_note_new())
TRACE(void *, dlmopen, (Lmid_t space, const char *name, int flags), (space, name, flags),
      notes_add_doubt("uses", "dlmopen"))

#define TRACE_EXIT(name)                 \
    DECLARE_NEXT(name);                  \
    DEFINE(void, name, (int status))     \
    {                                    \
        NOTING(libraries_note_opened()); \
        NEXT(name)(status);              \
    }

TRACE_EXIT(_exit)
TRACE_EXIT(_Exit)

TRACE(char *, getenv, (const char *name), (name), notes_add(TRACE_VARIABLE, name, 0))
TRACE(char *, secure_getenv, (const char *name), (name), notes_add(TRACE_VARIABLE, name, 0))
