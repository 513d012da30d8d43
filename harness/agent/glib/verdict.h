/* GLib keeps the verdict of the running test, and its message, in two variables of its own. */
#pragma once

#include "agent/wire.h"

#define GLIB_LIBRARY "libglib-2.0.so.0"

/* Finds them by watching what a skip changes. Call this outside any test. */
bool glib_verdict_find(void);

/* `*message` may become NULL. */
enum wire_outcome glib_verdict_read(const char **message);
