/* Runs a Criterion suite through its own command line. It recognises nothing: the Criterion adapter
 * hands it the programs whose library the agent cannot stand in for. */
#pragma once

#include "adapter/adapter.h"

extern const struct adapter criterion_runner_adapter;
