/* Versions of the source files that are compared part by part, each under the digest of its text. A
 * version is split into its parts only when it has to be compared with another. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "model/program.h"

struct function_outline {
    uint32_t line;
    uint64_t key, body; /* Digests: the key is the same in every version. */
    char *name;
};

struct version {
    uint64_t digest;
    struct buffer text;
    enum {
        VERSION_WHOLE,
        VERSION_WANTED,
        VERSION_SPLIT,
        VERSION_BROKEN
    } state;
    uint64_t shape, effects; /* The second is 0 if importing it only binds names. */
    ARRAY_OF(struct function_outline);
    uint64_t mark;
    char key[24];
};

/* Set the first and zero the rest. */
struct sources {
    const char *agent_folder;
    struct map by_digest;
    struct {
        ARRAY_OF(struct version *);
    } wanted;
};

/* NULL if there is none. */
struct version *sources_find(const struct sources *sources, uint64_t digest);

struct version *sources_add(struct sources *sources, const char *text, size_t length);

/* Returns NULL unless this version is known, or the file still holds it. */
struct version *sources_read(struct sources *sources, const char *path, uint64_t digest);

/* Asks that sources_split_wanted split it. `version` may be NULL. */
void sources_want(struct sources *sources, struct version *version);

/* Starts one helper for all of them. If that fails, they count as broken. */
void sources_split_wanted(struct sources *sources, const struct program *program);

/* These return NULL if there is none. */
const struct function_outline *version_function_at(const struct version *version, uint32_t line);
const struct function_outline *version_function_with_key(const struct version *version,
                                                         uint64_t key);

void sources_release(struct sources *sources);
