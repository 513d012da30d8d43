/* Build entries that start pytest themselves. */
#pragma once

#include "cli/build_folder/build_folder.h"

/* Adds the folders in which the entry surely runs every pytest test. */
void build_pytest_folders(const struct build_entry *entry, struct string_list *folders);
