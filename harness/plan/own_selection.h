/* Selections that a framework makes better by itself, or has words of its own for. */
#pragma once

#include "base/error.h"
#include "plan/select.h"

/* Gives -k and -m to the programs whose framework has them. Fails if harness has to read one for
 * another program, and cannot. */
MUST_CHECK bool own_selection_pass_on(const struct selection *selection,
                                      const struct program_list *programs, struct error *error);

/* Removes the arguments that ask the programs' framework for a listing. Returns whether there was
 * one. */
bool own_selection_take_listing(const struct program_list *programs, struct string_list *arguments);
