/* Makes a process lab, with the orders that its tests' framework can run. */
#pragma once

#include "order/process_lab.h"

/* Takes over the list, which is in declared order. Unless `apart`, its tests can share a
 * process. */
void process_lab_open(struct process_lab *lab, struct search *search, struct test_list tests,
                      bool apart);
