#include "opinfo/description.h"

#include "opinfo/c_backend.h"
#include "opinfo/checks.h"
#include "opinfo/registry.h"

#include <string.h>

static unsigned scalar_dtypes(const struct opinfo *op)
{
    return (op->unary_f32 || op->binary_f32 ? OPINFO_FLOAT32 : 0) |
           (op->unary_f64 || op->binary_f64 ? OPINFO_FLOAT64 : 0);
}

static const char *scalar_function_mistake(const struct opinfo *op)
{
    bool unary = op->unary_f32 || op->unary_f64, binary = op->binary_f32 || op->binary_f64;
    if (!unary && !binary)
        return "has nothing to call: set .kernel, .backend or a function such as .unary_f32";
    if (unary == binary || op_operands(op) != (unary ? 1 : 2))
        return "has functions that do not suit its family";
    return op->dtypes & ~scalar_dtypes(op) ? "claims a dtype that it has no function for" : NULL;
}

static const char *family_mistake(const struct opinfo *op)
{
    const struct opinfo_family *family = op->family;
    bool has_exact = op_operands(op) == 1 ? op->exact_unary != NULL : op->exact_binary != NULL;
    if (op_operands(op) && !has_exact && !op->reference)
        return "needs .exact_unary or .exact_binary, as suits its family, or .reference";
    if (family && family->operations && !op_operation(op))
        return text("is in a family without \"%s\": set .operation to one it has", op->operation);
    if (!op->reference && !(family && family->reference))
        return "needs a .reference, or a .family that has one";
    if (!op->samples && !op->make_samples && !(family && family->reference))
        return "needs .samples, or a .family that has some";
    if (op->dtypes & COMPLEX_DTYPES && !op->reference && family != &opinfo_spectral)
        return "claims a complex dtype, for which its family has no reference";
    return NULL;
}

static const char *known_mistake(const struct opinfo *op)
{
    for (size_t i = 0; op->known && op->known[i]; i++) {
        struct opinfo_known known;
        struct check check;
        if (!copy_sized(&known, sizeof known, op->known[i]))
            return "has a skip or expected failure that needs a newer library";
        if (!known.reason || !known.reason[0])
            return "has a skip or expected failure without a reason";
        if (known.where && (known.skip || !op_operands(op)))
            return "uses .where, which is for expected failures of elementwise operators";
        for (const char *name; known.checks && (name = next_word(&known.checks));)
            if (!check_named(name, &check))
                return text("has a skip or expected failure for \"%s\", which is no check", name);
    }
    return NULL;
}

static const char *mistake(const struct opinfo *op)
{
    const char *found = is_scalar_function(op) ? scalar_function_mistake(op) : NULL;
    if (found)
        return found;
    if (!op->dtypes || op->dtypes >= 1 << DTYPE_COUNT)
        return "needs .dtypes, such as OPINFO_FLOATS";
    if (!(op->ulps >= 0 && op->relative >= 0 && op->floor >= 0))
        return "has a tolerance that is negative or not a number";
    if (!(op->domain.low <= op->domain.high))
        return "has an empty domain";
    if (op->alignment & (op->alignment - 1) || op->alignment > MOST_ALIGNMENT)
        return text("has an .alignment that is not a power of two up to %d", MOST_ALIGNMENT);
    if (op->overread > MOST_ALIGNMENT)
        return text("has an .overread of more than %d bytes", MOST_ALIGNMENT);
    if (op->variants & OPINFO_RELOAD && (op->backend == &c_backend || op->family != &opinfo_module))
        return "claims OPINFO_RELOAD, which needs a module with a .backend";
    found = family_mistake(op);
    return found ? found : known_mistake(op);
}

struct opinfo op_completed(const struct opinfo *described)
{
    struct opinfo op = *described;
    const char *dot = strrchr(op.name, '.');
    if (!op.operation)
        op.operation = dot ? dot + 1 : op.name;
    if (!op.family && (op.exact_unary || op.exact_binary))
        op.family = op.exact_unary ? &opinfo_unary : &opinfo_binary;
    if (!op.backend)
        op.backend = &c_backend;
    if (!op.dtypes && is_scalar_function(&op))
        op.dtypes = scalar_dtypes(&op);
    if (op.ulps == 0 && op.relative == 0)
        op.ulps = op.family ? op.family->ulps : 1;
    const char *found = mistake(&op);
    if (found)
        give_up("%s:%d: %s %s", op.file, op.line, op.name, found);
    return op;
}
