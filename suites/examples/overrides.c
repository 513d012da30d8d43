/* Three tests give conv2d a kernel of their own, all at level 1. In a process each, they pass. With
 * --isolate none, the second and third collide with the first. The scoped ones pass either way. */
#include <criterion/criterion.h>
#include <math.h>
#include <opinfo/opinfo.h>

typedef const struct opinfo_value *arguments_t;

/* What one weight adds to one element of the result, for a plain image and no padding. */
static long double term(arguments_t arguments, const DLTensor *out, int64_t element, int64_t tap)
{
    const DLTensor *image = &arguments->items[0]->tensor, *weight = &arguments->items[1]->tensor;
    int64_t row = element / out->shape[1] + tap / weight->shape[1];
    int64_t column = element % out->shape[1] + tap % weight->shape[1];
    return opinfo_get(image, row * image->shape[1] + column) * opinfo_get(weight, tap);
}

static int64_t taps(arguments_t arguments)
{
    return opinfo_count(&arguments->items[1]->tensor);
}

static struct opinfo_value *reference(arguments_t arguments)
{
    const int64_t *image = arguments->items[0]->tensor.shape;
    const int64_t *weight = arguments->items[1]->tensor.shape;
    int64_t shape[] = {image[0] - weight[0] + 1, image[1] - weight[1] + 1};
    struct opinfo_value *result = opinfo_new_tensor(OPINFO_FLOAT32, 2, shape);
    for (int64_t i = 0; i < opinfo_count(&result->tensor); i++) {
        long double sum = 0, scale = 0;
        for (int64_t tap = 0; tap < taps(arguments); tap++) {
            sum += term(arguments, &result->tensor, i, tap);
            scale += fabsl(term(arguments, &result->tensor, i, tap));
        }
        opinfo_set_exact(result, i, sum, scale);
    }
    return result;
}

static const char *direct(arguments_t arguments, DLTensor *out)
{
    for (int64_t i = 0; i < opinfo_count(out); i++) {
        float sum = 0;
        for (int64_t tap = 0; tap < taps(arguments); tap++)
            sum += (float)term(arguments, out, i, tap);
        opinfo_set(out, i, sum);
    }
    return NULL;
}

static const char *tap_by_tap(arguments_t arguments, DLTensor *out)
{
    for (int64_t tap = 0; tap < taps(arguments); tap++)
        for (int64_t i = 0; i < opinfo_count(out); i++)
            opinfo_set(out, i, (tap ? opinfo_get(out, i) : 0) + term(arguments, out, i, tap));
    return NULL;
}

static const char *in_double(arguments_t arguments, DLTensor *out)
{
    for (int64_t i = 0; i < opinfo_count(out); i++) {
        double sum = 0;
        for (int64_t tap = 0; tap < taps(arguments); tap++)
            sum += (double)term(arguments, out, i, tap);
        opinfo_set(out, i, sum);
    }
    return NULL;
}

/* Below level 0 an operator gets no tests of its own. */
OPINFO("conv2d", .level = -1, .dtypes = OPINFO_FLOAT32, .reference = reference, .ulps = 4,
       .samples = "[5,6], [3,3]; [4,4], [1,1]; [3,2], [3,2]");

Test(lasting, direct)
{
    OPINFO_OVERRIDE("conv2d", .level = 1, .kernel = direct);
    opinfo_check("conv2d", OPINFO_FLOAT32, "reference");
}

Test(lasting, tap_by_tap)
{
    OPINFO_OVERRIDE("conv2d", .level = 1, .kernel = tap_by_tap);
    opinfo_check("conv2d", OPINFO_FLOAT32, "reference");
}

Test(lasting, in_double)
{
    OPINFO_OVERRIDE("conv2d", .level = 1, .kernel = in_double);
    opinfo_check("conv2d", OPINFO_FLOAT32, "reference");
}

/* These share level 2, which is above what the tests above leave behind. */
TestSuite(scoped, .fini = opinfo_end_scopes);

Test(scoped, direct)
{
    OPINFO_SCOPED("conv2d", .level = 2, .kernel = direct);
    opinfo_check("conv2d", OPINFO_FLOAT32, "reference");
}

Test(scoped, tap_by_tap)
{
    OPINFO_SCOPED("conv2d", .level = 2, .kernel = tap_by_tap);
    opinfo_check("conv2d", OPINFO_FLOAT32, "reference");
}

Test(scoped, in_double)
{
    OPINFO_SCOPED("conv2d", .level = 2, .kernel = in_double);
    opinfo_check("conv2d", OPINFO_FLOAT32, "reference");
}
