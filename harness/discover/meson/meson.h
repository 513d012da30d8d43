#pragma once

#include "discover/build_folder.h"

bool meson_read(struct build_folder *folder, int64_t limit_us, struct error *error);
char *meson_find_sources(const char *top);
