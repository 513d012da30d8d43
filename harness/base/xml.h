/* Reading the XML reports that frameworks write, which may be cut short or hold any bytes. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct xml_element {
    const char *name;
    int attribute_count;
    const unsigned char **attributes;
};

/* A copy of an attribute's value for the caller to free, or NULL. */
char *xml_attribute(const struct xml_element *element, const char *name);
bool xml_attribute_is(const struct xml_element *element, const char *name, const char *value);

/* What xml_attribute gives for these bytes if their writer escaped only the markup. */
char *xml_as_attribute(const char *bytes);

/* Any function may be NULL. */
struct xml_visitor {
    void (*open)(void *context, const struct xml_element *element);
    void (*text)(void *context, const char *text, size_t length);
    void (*close)(void *context, const char *name);
};

/* Visits as much as is well formed, and fails unless that is the whole file. No entity is defined
 * or fetched. */
MUST_CHECK bool xml_read(const char *path, const struct xml_visitor *visitor, void *context,
                         struct error *error);

/* The same for a file that has been read and repaired already. `path` is only for messages. */
MUST_CHECK bool xml_read_text(const char *path, const char *repaired,
                              const struct xml_visitor *visitor, void *context,
                              struct error *error);
