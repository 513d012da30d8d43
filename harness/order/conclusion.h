/* From conclusions to findings: what the culprits left changed, and how to see the failure. */
#pragma once

#include "order/process_lab.h"

/* Adds conclusions of one kind, with the same culprits, to the search's findings, and prints them.
 */
void conclusions_report(struct process_lab *lab, const struct conclusion *conclusions,
                        size_t count);

/* The same for one that is known to come from files that outlive their trials. `note` may be NULL.
 */
void conclusion_report_files(struct process_lab *lab, const struct conclusion *conclusion,
                             const struct state_list *files, const char *note);
