#pragma once

#include "discover/build_folder.h"

/* Whether configure has made a Makefile of Automake's in this folder. */
bool automake_has_configured(const char *folder);

bool automake_read(struct build_folder *folder, int64_t limit_us, struct error *error);
bool automake_build(const char *top, unsigned jobs, struct error *error);
char *automake_find_sources(const char *top);
