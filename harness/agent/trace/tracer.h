/* What the tracer offers to the agent. The tracer is a library of its own, which is preloaded into
 * every process of a test under --changed, hunt and bisect. Otherwise, `&harness_tracer` is NULL.
 */
#pragma once

#include "agent/export.h"
#include "agent/trace/log.h"

#include <stdbool.h>

struct tracer {
    bool (*open_log)(const char *setting); /* The keeper has only this. */
    void (*note_libraries)(void);
    void (*note)(enum trace_kind kind, const char *text, uint32_t line);
    void (*note_path)(enum trace_kind kind, int at, const char *path);
    void (*ask_for_actor)(enum trace_actor (*find_actor)(void));
    const void *dynamic_section; /* Tells the tracer among the libraries. */
    bool (*wants_only_paths)(void);
    void (*hide_files)(bool is_hiding);
};

AGENT_EXPORT __attribute__((weak)) extern const struct tracer harness_tracer;
