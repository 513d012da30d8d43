/* Reads the records that a runtime in the agent wrote. */
#pragma once

#include "adapter/request.h"
#include "base/error.h"

struct wire_record;

/* The first of this kind, or NULL. */
const struct wire_record *records_find(const struct evidence *evidence, uint32_t kind);

/* These two can go into struct adapter. */
bool records_read_listing(const struct job *job, const struct evidence *evidence,
                          struct error *error);
void records_read_run(const struct job *job, const struct evidence *evidence,
                      struct completion *completions);
