/* What the paths of a command line mean, and which folder is the root. */
#pragma once

#include "driver/options.h"

/* Turns each PATH::NAME into a path to search and a node of the selection. For --failed, it first
 * looks for the root of the last run. */
void operands_resolve(struct options *options);
