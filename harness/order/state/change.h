/* What a process left changed between just before its tests and just after them. */
#pragma once

#include "base/buffer.h"
#include "base/string_list.h"

#include <stdbool.h>
#include <stdint.h>

/* How likely a change is to matter to another test, going by the change alone. */
enum state_weight {
    STATE_INCIDENTAL, /* Such as a static that was merely initialised on first use. */
    STATE_UNNAMED,    /* Known only by library and offset, or the suite's own first use. */
    STATE_IN_LIBRARY,
    STATE_DIRECT, /* The suite's own variable, or a setting of the process. */
};

struct state_change {
    char *kind; /* Such as "global" or "environment"; docs/order-dependence.md has them all. */
    char *name;
    char *location; /* "file:line", a library's file name, another hint, or NULL. */
    enum state_weight weight;
    uint64_t digest;   /* Of the new value, or 0. Comparable among the jobs of one server. */
    uint64_t offset;   /* Set only if the name is just "LIBRARY+OFFSET". */
    bool is_shared;    /* The victim alone makes the same change. */
    bool is_confirmed; /* Putting it back undid the culprits' effect. */
    struct string_list put_back; /* The words that ask for that. For a file, its path. */
};

#define STATE_FILE "file"

/* Valid when zeroed. */
struct state_list {
    ARRAY_OF(struct state_change);
};

/* Copies the strings. */
void state_list_add(struct state_list *list, const struct state_change *change);
void state_list_add_file(struct state_list *list, const char *path);
void state_list_release(struct state_list *list);

/* Whether both are about the same piece of state. */
bool state_change_same(const struct state_change *left, const struct state_change *right);

/* Adds one line without its newline, such as "op_registry (passes.cc:12)". */
void state_change_describe(const struct state_change *change, struct buffer *out);
