#include "opinfo/dtype.h"

#include "opinfo/support.h"

#include <float.h>
#include <math.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "long double must hold every int64_t");

enum {
    DLPACK_BOOL = 6 /* kDLBool, which headers before 0.8 lack. */
};

static const struct format formats[DTYPE_COUNT] = {
    {"bool", {DLPACK_BOOL, 8, 1}, 0, 1, 0, 1},
    {"uint8", {kDLUInt, 8, 1}, 0, 8, 0, UINT8_MAX},
    {"int32", {kDLInt, 32, 1}, 0, 31, INT32_MIN, INT32_MAX},
    {"int64", {kDLInt, 64, 1}, 0, 63, INT64_MIN, INT64_MAX},
    {"float16", {kDLFloat, 16, 1}, 11, 16, -65504, 65504},
    {"bfloat16", {kDLBfloat, 16, 1}, 8, 128, -0x1.fep127, 0x1.fep127},
    {"float32", {kDLFloat, 32, 1}, 24, 128, -FLT_MAX, FLT_MAX},
    {"float64", {kDLFloat, 64, 1}, 53, 1024, -DBL_MAX, DBL_MAX},
    {"complex64", {kDLComplex, 64, 1}, 24, 128, -FLT_MAX, FLT_MAX},
    {"complex128", {kDLComplex, 128, 1}, 53, 1024, -DBL_MAX, DBL_MAX},
};

const struct format *format_of(enum opinfo_dtype dtype)
{
    if (__builtin_popcount(dtype) != 1 || dtype >= 1 << DTYPE_COUNT)
        give_up("%#x is not one of the dtypes", dtype);
    return &formats[__builtin_ctz(dtype)];
}

enum opinfo_dtype dtype_named(const char *name)
{
    for (int i = 0; i < DTYPE_COUNT; i++)
        if (strcmp(formats[i].name, name) == 0)
            return 1 << i;
    return 0;
}

enum opinfo_dtype opinfo_dtype_of(const DLTensor *tensor)
{
    for (int i = DTYPE_COUNT - 1; i >= 0; i--)
        if (memcmp(&formats[i].type, &tensor->dtype, sizeof tensor->dtype) == 0)
            return 1 << i;
    return 0;
}

enum opinfo_dtype dtype_as_real(enum opinfo_dtype dtype)
{
    return dtype & COMPLEX_DTYPES ? dtype >> 2 : dtype;
}

enum opinfo_dtype dtype_as_complex(enum opinfo_dtype dtype)
{
    return dtype_as_real(dtype) == OPINFO_FLOAT64 ? OPINFO_COMPLEX128 : OPINFO_COMPLEX64;
}

enum opinfo_dtype dtype_promoted(enum opinfo_dtype a, enum opinfo_dtype b)
{
    if ((a | b) == (OPINFO_FLOAT16 | OPINFO_BFLOAT16))
        return OPINFO_FLOAT32;
    if ((a | b) == (OPINFO_FLOAT64 | OPINFO_COMPLEX64))
        return OPINFO_COMPLEX128;
    return a > b ? a : b;
}

int dtype_parts(enum opinfo_dtype dtype)
{
    return dtype & COMPLEX_DTYPES ? 2 : 1;
}

long double dtype_ulp(enum opinfo_dtype dtype, long double magnitude)
{
    const struct format *format = format_of(dtype);
    int exponent = magnitude == 0 ? INT32_MIN : ilogbl(magnitude);
    if (exponent < 2 - format->top)
        exponent = 2 - format->top;
    if (exponent >= format->top)
        exponent = format->top - 1;
    return ldexpl(1, exponent + 1 - format->precision);
}

long double dtype_round(enum opinfo_dtype dtype, long double number)
{
    if (dtype & (OPINFO_FLOAT32 | OPINFO_COMPLEX64))
        return (float)number;
    if (dtype & (OPINFO_FLOAT64 | OPINFO_COMPLEX128))
        return (double)number;
    if (dtype == OPINFO_BOOL)
        return number != 0;
    const struct format *format = format_of(dtype);
    if (!format->precision)
        return isnan(number) ? 0
                             : fminl(fmaxl(truncl(number), format->lowest), format->highest) + 0;
    if (!isfinite(number))
        return number;
    long double ulp = dtype_ulp(dtype, number), rounded = rintl(number / ulp) * ulp;
    return fabsl(rounded) > format->highest ? copysignl(INFINITY, number) : rounded;
}

static long double decode_half(const struct format *format, unsigned bits)
{
    int width = format->precision - 1, field = (int)(bits & 0x7fff) >> width;
    unsigned fraction = bits & ((1U << width) - 1);
    long double magnitude = fraction ? NAN : INFINITY;
    if (field == 0)
        magnitude = ldexpl(fraction, 2 - format->top - width);
    else if (field < 2 * format->top - 1)
        magnitude = ldexpl(fraction | 1U << width, field + 1 - format->top - width);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static uint16_t encode_half(enum opinfo_dtype dtype, long double rounded)
{
    const struct format *format = format_of(dtype);
    unsigned width = format->precision - 1, sign = signbit(rounded) ? 0x8000 : 0;
    if (!isfinite(rounded))
        return isnan(rounded) ? 0x7fff : sign | (2U * format->top - 1) << width;
    /* The leading bit of a normal number carries into the exponent's field. */
    long double ulp = dtype_ulp(dtype, rounded);
    unsigned doublings = ilogbl(ulp) - ilogbl(dtype_ulp(dtype, 0));
    return sign | ((doublings << width) + (unsigned)(fabsl(rounded) / ulp));
}

long double element_load(enum opinfo_dtype dtype, const void *element, int part)
{
    if (part >= dtype_parts(dtype))
        return 0;
    switch (dtype_as_real(dtype)) {
    case OPINFO_BOOL:
    case OPINFO_UINT8:
        return *(const uint8_t *)element;
    case OPINFO_INT32:
        return *(const int32_t *)element;
    case OPINFO_INT64:
        return *(const int64_t *)element;
    case OPINFO_FLOAT32:
        return ((const float *)element)[part];
    case OPINFO_FLOAT64:
        return ((const double *)element)[part];
    default:
        return decode_half(format_of(dtype), *(const uint16_t *)element);
    }
}

void element_store(enum opinfo_dtype dtype, void *element, int part, long double number)
{
    number = dtype_round(dtype, number);
    switch (dtype_as_real(dtype)) {
    case OPINFO_BOOL:
    case OPINFO_UINT8:
        *(uint8_t *)element = (uint8_t)number;
        break;
    case OPINFO_INT32:
        *(int32_t *)element = (int32_t)number;
        break;
    case OPINFO_INT64:
        *(int64_t *)element = (int64_t)number;
        break;
    case OPINFO_FLOAT32:
        ((float *)element)[part] = (float)number;
        break;
    case OPINFO_FLOAT64:
        ((double *)element)[part] = (double)number;
        break;
    default:
        *(uint16_t *)element = encode_half(dtype, number);
    }
}
