/* Two tests that cannot share a process: each registers its own kernel for one operator. */
#include <criterion/criterion.h>
#include <criterion/new/assert.h>

typedef int kernel(int);

static kernel *activation;

static bool register_activation(kernel *candidate)
{
    if (activation)
        return false;
    activation = candidate;
    return true;
}

static int relu(int x)
{
    return x > 0 ? x : 0;
}

static int step(int x)
{
    return x > 0;
}

Test(activation, relu_passes_positive_values)
{
    cr_assert(register_activation(relu), "an activation is registered already");
    cr_assert(eq(int, activation(7), 7));
}

Test(activation, step_gives_one)
{
    cr_assert(register_activation(step), "an activation is registered already");
    cr_assert(eq(int, activation(7), 1));
}
