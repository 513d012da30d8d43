/* Writing to the log of log.h. No function here allocates memory, and all do nothing until a log is
 * open. */
#pragma once

#include "agent/trace/log.h"

#include <stdbool.h>

/* Leaves the earlier log for the one that this value of TRACE_VARIABLE_NAME names. */
bool notes_open(const char *setting);

/* These two are NULL if no log is open. */
struct trace_header *notes_header(void);
const char *notes_setting(void);

/* Returns true only the first time that it is asked about such a note. */
bool notes_claim(const struct trace_note *note, const char *text);
void notes_append(struct trace_note note, const char *text);

/* Both of the above. */
void notes_add(enum trace_kind kind, const char *text, uint32_t line);

/* Adds a TRACE_DOUBT such as "runs", a space, and a name. */
void notes_add_doubt(const char *verb, const char *thing);
