#include "agent/gtest/mocks.h"

#include "agent/fast_exit.h"
#include "agent/image.h"

enum {
    REGISTRY,
    REGISTRY_DESTRUCTOR,
    ALLOW_LEAK,
    SYMBOL_COUNT
};

static void *symbols[SYMBOL_COUNT];

static void check_for_leaks(void)
{
    ((void (*)(void *))symbols[REGISTRY_DESTRUCTOR])(symbols[REGISTRY]);
}

void mocks_keep_leak_check(void)
{
    static const char *const names[SYMBOL_COUNT] = {
        "_ZN7testing12_GLOBAL__N_122g_mock_object_registryE",
        "_ZN7testing12_GLOBAL__N_118MockObjectRegistryD2Ev",
        "_ZN7testing4Mock9AllowLeakEPKv",
    };
    image_find_own_symbols(names, symbols, SYMBOL_COUNT);
    if (symbols[REGISTRY] && symbols[REGISTRY_DESTRUCTOR])
        fast_exit_keep(check_for_leaks);
}

/* A node of a std::map has its key in the fifth word. `left` says where its two children are. */
static void allow_leaks_under(void **node, size_t left)
{
    for (; node; node = node[left + 1]) {
        ((void (*)(const void *))symbols[ALLOW_LEAK])(node[4]);
        allow_leaks_under(node[left], left);
    }
}

/* The registry is a std::map from each mock's address. In libc++ its second word is the root. In
 * libstdc++ that word is 0, and the root follows. */
bool mocks_allow_leaks_so_far(void)
{
    void **map = symbols[REGISTRY];
    if (!map || !symbols[ALLOW_LEAK])
        return false;
    allow_leaks_under(map[1] ? map[1] : map[2], map[1] ? 0 : 2);
    return true;
}
