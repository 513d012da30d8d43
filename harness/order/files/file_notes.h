/* What a hunt says at its end about the files that its trials have used. */
#pragma once

#include "order/process_lab.h"

/* Call this first for each lab. */
void file_notes_mark_shared(const struct process_lab *lab);
void file_notes_add(struct search *search);
