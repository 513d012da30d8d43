/* Names what the culprits of a group left changed, and confirms the part that matters. */
#pragma once

#include "order/process_lab.h"

/* Fills in the state of each of the findings, which are those of the conclusions. */
void naming_do(struct process_lab *lab, const struct conclusion *conclusions,
               struct finding *findings, size_t count);
