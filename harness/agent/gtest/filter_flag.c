#include "agent/gtest/filter_flag.h"

#include "agent/image.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FLAG "_ZN7testing18FLAGS_gtest_filterB5cxx11E"
#define STRING_ASSIGN "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6assignEPKc"

/* A std::string of libstdc++, whose first word points to its text. */
static char **flag;
static void (*assign)(void *string, const char *text);
static char *original;
static bool is_set;

void filter_flag_find(void)
{
    static const char *const names[] = {FLAG, STRING_ASSIGN};
    void *symbols[2] = {0};
    image_find_own_symbols(names, symbols, 2);
    flag = symbols[0] ? symbols[0] : dlsym(RTLD_DEFAULT, FLAG);
    assign = symbols[1] ? symbols[1] : dlsym(RTLD_DEFAULT, STRING_ASSIGN);
    dlerror(); /* The program must not take a failed search for its own. */
}

bool filter_flag_is_found(void)
{
    return flag && assign;
}

void filter_flag_remember(void)
{
    free(original);
    original = filter_flag_is_found() ? strdup(*flag) : NULL;
}

void filter_flag_set(const char *suite, const char *test)
{
    char *name;
    if (!original || strcmp(*flag, original) != 0 || asprintf(&name, "%s.%s", suite, test) < 0)
        return;
    assign(flag, name);
    free(name);
    is_set = true;
}

void filter_flag_restore(void)
{
    if (is_set)
        assign(flag, original);
    is_set = false;
}
