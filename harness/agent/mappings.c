#include "agent/mappings.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void mappings_each(const char *permissions, mapping_visitor *visit, void *context)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL, *rest;
    for (size_t room = 0; maps && getline(&line, &room, maps) > 0;) {
        uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        if (strncmp(rest + 1, permissions, strlen(permissions)) == 0)
            visit((char *)start, end - start, context);
    }
    free(line);
    if (maps)
        fclose(maps);
}
