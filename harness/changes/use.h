/* A use is one thing that a test learned about the world outside its memory, with a number for what
 * it found. Equal uses are one object, and so are equal sets of them. */
#pragma once

#include "base/map.h"
#include "base/memory.h"

#include <stdint.h>

/* Stored records hold these numbers. */
enum use_kind {
    USE_CONTENT, /* Of a file, which may be missing. */
    /* See agent/trace/observe.h. */
    USE_LOOK,
    USE_PRESENCE,
    USE_NAMES,
    USE_MODULE_NAMES,
    USE_PACKAGE_NAMES,
    /* Of harness's own environment. */
    USE_VARIABLE,
    USE_VARIABLE_NAMES,
    /* Parts of a source file. The value is the digest of all of it, and so names a version. */
    USE_SHAPE,
    USE_EFFECTS,
    USE_FUNCTION,
    USE_KIND_COUNT
};

/* The value of a file that changed before harness could see what the test had seen. */
#define USE_UNKNOWN UINT64_MAX

struct use {
    enum use_kind kind;
    const char *name; /* A path, from the root if it is below it, or a variable. */
    uint32_t line;    /* Where the function starts. */
    uint64_t value;

    bool is_checked, has_changed;
    struct use *successor; /* The same part in the file's present version, or NULL. */
    char *part;            /* The name of the function, once it has changed. */

    size_t serial;
    uint64_t mark, number; /* For whoever is going through a set or writing a record. */
};

struct use_list {
    ARRAY_OF(struct use *);
};

struct use_set {
    struct use_list uses; /* In the order of their serials. */
    bool is_checked;
    const struct use *changed;
    struct use_set *successor; /* NULL until it has been brought forward. */
    uint64_t mark, number;
};

/* Valid when zeroed. It owns all uses and sets. */
struct use_table {
    struct map names, uses, sets;
    uint64_t last_mark;
};

bool use_is_of_source(const struct use *use);
bool use_is_of_path(const struct use *use);

struct use *use_of(struct use_table *table, enum use_kind kind, const char *name, uint32_t line,
                   uint64_t value);

void use_list_add_all(struct use_list *list, const struct use_list *more);
void use_list_release(struct use_list *list);
#define AUTO_USE_LIST CLEANUP(use_list_release) struct use_list

/* Both sort the list and drop what it repeats. */
void use_list_put_in_order(struct use_list *list);
struct use_set *use_set_of(struct use_table *table, struct use_list *list);

bool use_set_has(const struct use_set *set, const struct use *use);

/* A number that no use or set has as its mark. */
uint64_t use_table_new_mark(struct use_table *table);
void use_table_release(struct use_table *table);
