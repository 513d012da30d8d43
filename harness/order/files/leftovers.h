/* A file that a test leaves behind outlives its trial, and so changes verdicts for good. Nothing is
 * removed to show that: the tracer hides the file from further trials. */
#pragma once

#include "order/process_lab.h"

/* Call this for a conclusion without culprits. If the verdict depends on files that tests leave, it
 * reports that and returns true. */
bool leftovers_explain(struct process_lab *lab, const struct conclusion *conclusion);

/* The same for a test that has passed so far, perhaps only thanks to such a file, or because it ran
 * before there was one. It runs no trial unless the test uses one. */
bool leftovers_check(struct process_lab *lab, size_t test);
