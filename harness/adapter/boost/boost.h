/* Boost.Test. A test's key is described in agent/boost/protocol.h. */
#pragma once

#include "adapter/request.h"
#include "base/error.h"

/* Adds the values of the user's --run_test, or else that of its variable. */
void boost_add_filters(const struct settings *settings, struct string_list *filters);

bool boost_read_listing(const struct job *job, const struct evidence *evidence,
                        struct error *error);
void boost_read_run(const struct job *job, const struct evidence *evidence,
                    struct completion *completions);
