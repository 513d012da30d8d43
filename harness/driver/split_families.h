/* Says when a filter picks among tests whose ids may have meant other cases in an earlier run. */
#pragma once

#include "model/event.h"
#include "plan/select.h"

void split_families_follow(const struct selection *selection, const struct event *event);
