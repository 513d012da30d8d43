/* Turns the notes of one traced process into uses. */
#pragma once

#include "changes/compare.h"
#include "model/trace.h"

/* Valid when zeroed. */
struct process_uses {
    uint32_t id;
    struct process_uses *parent; /* What it was forked from, or NULL. */
    bool is_of_start;            /* What it used counts for every test of its program. */

    struct use_list uses;         /* What a verdict may depend on. */
    struct use_list listing_uses; /* What only decides which files are loaded and collected. */
    char *doubt;                  /* NULL, or a phrase such as "uses a socket". */
    bool made_socket;
    bool collects_any_file;

    struct map paths; /* What it has written or imported. */
    bool has_written;
};

/* Adds what the trace has. The names of the paths that it wrote go into `written`, which owns them
 * as its values. */
void process_uses_read(struct process_uses *process, struct knowledge *knowledge,
                       const struct trace *trace, struct map *written);

void process_uses_release(struct process_uses *process);
