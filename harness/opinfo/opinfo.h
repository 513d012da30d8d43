/* Describe an operator once and get a Criterion test named op/dtype/check for each of its dtypes
 * and checks. The manual is operators.md.
 *
 * Structs that callers fill in start with their size, which the macros set, and only grow at the
 * end. Values are allocated by the library and live until the check ends. */
#pragma once

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <mpfr.h> /* After stdint.h and stdio.h, whose types it looks for. */

enum opinfo_dtype {
    OPINFO_BOOL = 1 << 0, /* DLPack's code 6, with 8 bits. */
    OPINFO_UINT8 = 1 << 1,
    OPINFO_INT32 = 1 << 2,
    OPINFO_INT64 = 1 << 3,
    OPINFO_FLOAT16 = 1 << 4,
    OPINFO_BFLOAT16 = 1 << 5,
    OPINFO_FLOAT32 = 1 << 6,
    OPINFO_FLOAT64 = 1 << 7,
    OPINFO_COMPLEX64 = 1 << 8,
    OPINFO_COMPLEX128 = 1 << 9,
    OPINFO_FLOATS = OPINFO_FLOAT32 | OPINFO_FLOAT64,
};

/* Values */

enum opinfo_kind {
    OPINFO_NONE,
    OPINFO_TENSOR,
    OPINFO_FLAG, /* A flag, an integer or a real is in `number`. */
    OPINFO_INTEGER,
    OPINFO_REAL,
    OPINFO_TEXT,
    OPINFO_LIST, /* A call's arguments are a list whose keywords have a key. */
    OPINFO_DICTIONARY,
    OPINFO_ERROR, /* A refused call. The message is in `text`. */
};

struct opinfo_value {
    enum opinfo_kind kind;
    const char *key;
    DLTensor tensor; /* Always with strides, and without a byte offset. */
    double number;
    const char *text;
    size_t count;
    struct opinfo_value **items;
};

/* Copies the string, which may be NULL. */
struct opinfo_value *opinfo_new(enum opinfo_kind kind, const char *string);
struct opinfo_value *opinfo_new_tensor(enum opinfo_dtype dtype, int ndim, const int64_t *shape);
struct opinfo_value *opinfo_append(struct opinfo_value *container, const char *key,
                                   struct opinfo_value *item);

/* Returns the item with this key, or else the unnamed item at this position, or else NULL. */
struct opinfo_value *opinfo_item(const struct opinfo_value *container, int position,
                                 const char *key);
double opinfo_number(const struct opinfo_value *container, int position, const char *key,
                     double absent);

/* Indices count elements in row-major order, whatever the strides. Of a complex element,
 * opinfo_get and opinfo_set reach the real part. */
enum opinfo_dtype opinfo_dtype_of(const DLTensor *tensor);
int64_t opinfo_count(const DLTensor *tensor);
void *opinfo_address(const DLTensor *tensor, int64_t index);
long double opinfo_get(const DLTensor *tensor, int64_t index);
void opinfo_set(DLTensor *tensor, int64_t index, long double number);

/* Sets an element of a reference's result, and keeps the unrounded number. Errors are counted in
 * ULPs of `scale` if that is larger. For a sum, pass the sum of its terms' magnitudes. */
void opinfo_set_exact(struct opinfo_value *result, int64_t index, long double number,
                      long double scale);

/* Descriptions */

enum opinfo_variant {
    OPINFO_FUNCTION = 1 << 0, /* Every operator has this one. */
    OPINFO_INPLACE = 1 << 1,
    OPINFO_OUT = 1 << 2,
    OPINFO_RELOAD = 1 << 3, /* A module is saved, and loaded into a new one, which is called. */
};

enum opinfo_trait {
    OPINFO_BROADCASTS = 1 << 0,
    OPINFO_PROMOTES = 1 << 1,      /* The operands may differ in dtype. */
    OPINFO_TAKES_SCALARS = 1 << 2, /* The second operand may be a number. */
    OPINFO_GIVES_FLOAT = 1 << 3,   /* Integers give float32. */
    OPINFO_GIVES_BOOL = 1 << 4,
    OPINFO_ANY_ZERO = 1 << 5, /* The sign of a zero result is unspecified. */
};

extern const struct opinfo_family opinfo_unary, opinfo_binary, opinfo_reduction, opinfo_spectral,
    opinfo_linalg, opinfo_indexing, opinfo_softmax, opinfo_normalisation, opinfo_convolution,
    opinfo_pooling, opinfo_attention, opinfo_module;

/* A skip or an expected failure. Each further field that is set narrows it. */
struct opinfo_known {
    size_t size;
    bool skip;
    const char *reason;
    unsigned dtypes;
    const char *checks;                /* Names, with spaces between them. */
    const char *platform;              /* A pattern for what the back end's `platform` returns. */
    const char *sample;                /* A pattern for the sample's text. */
    bool (*where)(double x, double y); /* The operands at which an elementwise result is wrong. */
};

#define OPINFO_SKIP(...) OPINFO_KNOWN_(true, __VA_ARGS__)
#define OPINFO_XFAIL(...) OPINFO_KNOWN_(false, __VA_ARGS__)
#define OPINFO_LIST_OF(...) ((const struct opinfo_known *const[]){__VA_ARGS__, NULL})

/* Each field after `level` is an attribute, and is set unless it is zero. An operator that is only
 * described below level 0 has no tests. */
struct opinfo {
    size_t size;
    const char *file;
    int line;
    const char *name;
    int level;

    const struct opinfo_family *family;
    const char *operation; /* One of the family's. The default is the name after its last dot. */
    const char *aliases;   /* Names, with spaces between them. */
    unsigned dtypes;
    unsigned untested_dtypes; /* Neither claimed nor required to be refused. */
    unsigned variants, traits;
    struct {
        double low, high;
    } domain;

    double ulps, relative; /* A result passes if it is within either. */
    double floor;          /* A smaller result may be as far off as one of this size. */
    int (*exact_unary)(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
    int (*exact_binary)(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);
    struct opinfo_value *(*reference)(const struct opinfo_value *arguments);

    const char *samples, *errors; /* Added to the family's. */
    void (*make_samples)(void);   /* These two call opinfo_sample. */
    void (*make_errors)(void);
    const struct opinfo_known *const *known;

    const struct opinfo_backend *backend; /* By default, the C functions below are called. */
    const char *symbol;                   /* The back end's name for the operator. */
    /* Returns NULL, or why it refuses the arguments. */
    const char *(*kernel)(const struct opinfo_value *arguments, DLTensor *out);
    float (*unary_f32)(float);
    double (*unary_f64)(double);
    float (*binary_f32)(float, float);
    double (*binary_f64)(double, double);

    bool dense;                /* It takes only contiguous tensors. */
    size_t alignment;          /* Each tensor must start at a multiple of so many bytes. */
    size_t overread;           /* It may read so many bytes past a tensor's end. */
    const char *large_samples; /* For the check `large`, in place of the family's. */
};

/* At file scope: OPINFO("name", .attribute = value, ...); */
#define OPINFO(...) OPINFO_AT_START_(opinfo, opinfo_register, __COUNTER__, __VA_ARGS__)

/* Use these in a test. An override lasts as long as the process. A scoped one lasts until the end
 * of the block, where the operator gets its old attributes back. A collision fails the test. */
#define OPINFO_OVERRIDE(...) opinfo_require_(opinfo_register(&OPINFO_DESCRIPTION(__VA_ARGS__)))
#define OPINFO_SCOPED(...)                                                                 \
    __attribute__((cleanup(opinfo_end_scope_), unused)) size_t OPINFO_NAME_(__COUNTER__) = \
        opinfo_begin_scope_(&OPINFO_DESCRIPTION(__VA_ARGS__))
#define OPINFO_DESCRIPTION(...) ((struct opinfo){OPINFO_FIELDS_(opinfo, __VA_ARGS__)})

/* Use this as a test's .fini, since a failed cr_assert or a skip does not end a block's scopes. */
void opinfo_end_scopes(void);

/* These two return NULL on success. Otherwise they return a message and change nothing. The
 * description is copied, but not what it points to. A reset forgets the attribute at all levels. */
const char *opinfo_register(const struct opinfo *description);
const char *opinfo_reset(const char *name, const char *attribute);

/* Returns the attributes in effect, valid until the next change, or NULL for an unknown name. */
const struct opinfo *opinfo_find(const char *name);

/* Runs one check, with the attributes as they are now, as a part of the calling test. */
void opinfo_check(const char *name, enum opinfo_dtype dtype, const char *check);

/* Only a suite with a main of its own needs these. Call them after criterion_initialize. */
struct criterion_test_set;
void opinfo_add_tests(struct criterion_test_set *tests);
void opinfo_print_coverage(FILE *stream);

/* Inside a check */

enum opinfo_dtype opinfo_current_dtype(void);

/* Adds samples in the manual's notation. Returns the last one, whose tensors may be changed. */
struct opinfo_value *opinfo_sample(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns what a family's reference gives for an operation, for a reference that builds on it. */
struct opinfo_value *opinfo_family_reference(const struct opinfo_family *family,
                                             const char *operation,
                                             const struct opinfo_value *arguments);

/* Back ends and consumers */

struct opinfo_call {
    enum opinfo_variant variant;
    const char *alias; /* To be called in the operator's place, or NULL. */
    struct opinfo_value *arguments;
    struct opinfo_value *out; /* For OPINFO_OUT and OPINFO_INPLACE. */
    bool is_large;            /* A back end that can use several threads should do so now. */
};

struct opinfo_backend {
    size_t size;
    void (*start)(void); /* Called before tests are forked, and again in each test. */
    const char *(*platform)(void);
    /* Returns the result or an OPINFO_ERROR. A module's state is updated in the arguments. */
    struct opinfo_value *(*call)(const struct opinfo *op, const struct opinfo_call *call);
};

/* In the package harness-opinfo-pytorch, which brings its consumers along. */
extern const struct opinfo_backend opinfo_pytorch;

struct opinfo_consumer {
    size_t size;
    const char *file;
    int line;
    const char *name;
    /* Called for each sample, which passes unless one of the functions below says otherwise. */
    void (*check)(const struct opinfo *op, struct opinfo_value *arguments);
    const struct opinfo_backend *backend; /* If set, only its operators get the test. */
    unsigned dtypes;                      /* If set, only these. */
    bool ordinary_samples;                /* Only small ones, without special values. */
};

/* At file scope: OPINFO_CONSUMER("name", .check = function, ...); */
#define OPINFO_CONSUMER(...) \
    OPINFO_AT_START_(opinfo_consumer, opinfo_register_consumer, __COUNTER__, __VA_ARGS__)
const char *opinfo_register_consumer(const struct opinfo_consumer *consumer);

/* Each element must match the reference, or equal the result of a plain call of the operator. `how`
 * says how the result was made, and starts the message of a failure. */
void opinfo_expect(const char *how, struct opinfo_value *result);
void opinfo_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Says that the sample does not apply. A test that declines all its samples is skipped. */
void opinfo_decline(const char *reason);
/* Returns arguments of the same structure, shapes and dtypes, with other values. */
struct opinfo_value *opinfo_redraw(const struct opinfo_value *arguments);

/* What the macros are made of. */

void opinfo_require_(const char *error);
size_t opinfo_begin_scope_(const struct opinfo *description);
void opinfo_end_scope_(const size_t *depth);

#define OPINFO_JOIN_(a, b) a##b
#define OPINFO_NAME_(number) OPINFO_JOIN_(opinfo_local_, number)
#define OPINFO_KNOWN_(is_skip, ...) \
    (&(const struct opinfo_known){  \
        .size = sizeof(struct opinfo_known), .skip = is_skip, .reason = __VA_ARGS__})
#define OPINFO_FIELDS_(type, ...) \
    .size = sizeof(struct type), .file = __FILE__, .line = __LINE__, .name = __VA_ARGS__
#define OPINFO_AT_START_(type, add, number, ...)                                       \
    static const struct type OPINFO_NAME_(number);                                     \
    __attribute__((constructor)) static void OPINFO_JOIN_(opinfo_start_, number)(void) \
    {                                                                                  \
        opinfo_require_(add(&OPINFO_NAME_(number)));                                   \
    }                                                                                  \
    static const struct type OPINFO_NAME_(number) = {OPINFO_FIELDS_(type, __VA_ARGS__)}
