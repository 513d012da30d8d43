#include <criterion/criterion.h>
#include <math.h>
#include <opinfo/opinfo.h>

static uint16_t bits_of(enum opinfo_dtype dtype, long double number)
{
    DLTensor *tensor = &opinfo_new_tensor(dtype, 0, NULL)->tensor;
    opinfo_set(tensor, 0, number);
    return *(uint16_t *)tensor->data;
}

Test(values, every_half_precision_number_is_stored_as_it_was_read)
{
    for (unsigned dtype = OPINFO_FLOAT16; dtype <= OPINFO_BFLOAT16; dtype <<= 1) {
        DLTensor *tensor = &opinfo_new_tensor(dtype, 0, NULL)->tensor;
        long changed = 0;
        for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
            *(uint16_t *)tensor->data = bits;
            long double number = opinfo_get(tensor, 0);
            opinfo_set(tensor, 0, number);
            changed +=
                isnan(number) ? !isnan(opinfo_get(tensor, 0)) : *(uint16_t *)tensor->data != bits;
        }
        cr_expect_eq(changed, 0);
    }
}

Test(values, half_precision_rounds_to_the_nearest_even)
{
    cr_expect_eq(bits_of(OPINFO_FLOAT16, 1), 0x3c00);
    cr_expect_eq(bits_of(OPINFO_FLOAT16, 2049), 0x6800);
    cr_expect_eq(bits_of(OPINFO_FLOAT16, 2051), 0x6802);
    cr_expect_eq(bits_of(OPINFO_FLOAT16, 65519), 0x7bff);
    cr_expect_eq(bits_of(OPINFO_FLOAT16, 65520), 0x7c00);
    cr_expect_eq(bits_of(OPINFO_FLOAT16, -0x1p-24), 0x8001);
    cr_expect_eq(bits_of(OPINFO_FLOAT16, 0x1p-25), 0);
    cr_expect_eq(bits_of(OPINFO_BFLOAT16, -2), 0xc000);
    cr_expect_eq(bits_of(OPINFO_BFLOAT16, 257), 0x4380);
}

Test(values, indices_follow_strides_and_the_byte_offset)
{
    float numbers[] = {9, 0, 1, 2, 3, 4, 5};
    DLTensor transposed = {numbers,           {kDLCPU},     2, {kDLFloat, 32, 1}, (int64_t[]){3, 2},
                           (int64_t[]){1, 3}, sizeof(float)};
    const float expected[] = {0, 3, 1, 4, 2, 5};
    for (int i = 0; i < 6; i++)
        cr_expect_eq(opinfo_get(&transposed, i), expected[i]);
}

Test(values, a_keyword_comes_before_a_position)
{
    struct opinfo_value *list = opinfo_new(OPINFO_LIST, NULL);
    opinfo_append(list, "dim", opinfo_new(OPINFO_TEXT, "keyword"));
    opinfo_append(list, NULL, opinfo_new(OPINFO_TEXT, "first"));
    cr_expect_str_eq(opinfo_item(list, 0, "dim")->text, "keyword");
    cr_expect_str_eq(opinfo_item(list, 0, "other")->text, "first");
    cr_expect_null(opinfo_item(list, 1, NULL));
    cr_expect_eq(opinfo_number(list, 1, "other", 5), 5);
}
