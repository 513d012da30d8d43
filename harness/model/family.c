#include "model/family.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

char *family_of(const char *id)
{
    const char *name = strstr(id, "::"), *bracket = name ? strchr(name, '[') : NULL;
    return bracket ? xstrndup(id, (size_t)(bracket + 1 - id)) : xstrdup(id);
}

void families_add(struct map *families, const char *id)
{
    char *family = family_of(id);
    if (map_get(families, family))
        free(family);
    else
        map_put(families, family, family);
}

bool families_have(const struct map *families, const char *id)
{
    AUTO_FREE char *family = family_of(id);
    return map_get(families, family) != NULL;
}
