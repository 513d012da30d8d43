/* Frameworks whose programs harness can name, but can only run whole. */
#include "adapter/adapter.h"

static bool has_symbol(const struct candidate *file, const char *prefix)
{
    return candidate_imports(file, prefix) || candidate_defines(file, prefix);
}

const char *adapter_name_unsplit_framework(const struct candidate *file)
{
    if (!file->is_program)
        return NULL;
    if (has_symbol(file, "_ZN5QTest5qExec") || has_symbol(file, "_ZN5QTest5qInit"))
        return "QtTest";
    if (has_symbol(file, "_ZN21CommandLineTestRunner") ||
        candidate_holds_text(file, "test run failed because ", "no tests were run"))
        return "CppUTest";
    if (has_symbol(file, "UnityBegin") ||
        candidate_holds_text(file, "You Asked Me To ", "Compare Nothing"))
        return "Unity";
    return NULL;
}
