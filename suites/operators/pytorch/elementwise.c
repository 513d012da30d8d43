/* PyTorch's elementwise operators: name, claimed dtypes, refused dtypes, variants. References and
 * tolerances come from the shared catalogue, unless PyTorch means something else by the name. */
#include "../formulas.h"
#include "table.h"

enum {
    TENSORS = OPINFO_BROADCASTS | OPINFO_PROMOTES,
    OPERANDS = TENSORS | OPINFO_TAKES_SCALARS,
};

#define FUNCTION(...) TORCH(__VA_ARGS__, .traits = OPINFO_GIVES_FLOAT)
#define PREDICATE(...) TORCH(__VA_ARGS__, .traits = OPINFO_GIVES_BOOL)
#define COMPARISON(...) TORCH(__VA_ARGS__, .traits = OPERANDS | OPINFO_GIVES_BOOL)
#define LOGICAL(...) TORCH(__VA_ARGS__, .traits = TENSORS | OPINFO_GIVES_BOOL)

FUNCTION("acos", NUMBERS, NONE, BOTH, .aliases = "torch.arccos");
FUNCTION("acosh", NUMBERS, NONE, BOTH, .aliases = "torch.arccosh");
FUNCTION("asin", NUMBERS, NONE, BOTH, .aliases = "torch.arcsin");
FUNCTION("asinh", NUMBERS, NONE, BOTH, .aliases = "torch.arcsinh");
FUNCTION("atan", NUMBERS, NONE, BOTH, .aliases = "torch.arctan");
FUNCTION("atanh", NUMBERS, NONE, BOTH, .aliases = "torch.arctanh");
FUNCTION("cos", NUMBERS, NONE, BOTH);
FUNCTION("cosh", NUMBERS, NONE, BOTH);
FUNCTION("deg2rad", REALS, COMPLEX, BOTH);
FUNCTION("digamma", NUMBERS, COMPLEX, BOTH, .aliases = "torch.special.digamma torch.special.psi");
FUNCTION("erf", NUMBERS, COMPLEX, BOTH, .aliases = "torch.special.erf");
FUNCTION("erfc", NUMBERS, COMPLEX, BOTH, .aliases = "torch.special.erfc");
FUNCTION("erfinv", NUMBERS, COMPLEX, BOTH, .aliases = "torch.special.erfinv");
FUNCTION("exp", NUMBERS, NONE, BOTH);
FUNCTION("exp2", NUMBERS, NONE, BOTH, .aliases = "torch.special.exp2");
FUNCTION("expm1", NUMBERS, NONE, BOTH, .aliases = "torch.special.expm1");
FUNCTION("i0", NUMBERS, COMPLEX, BOTH, .aliases = "torch.special.i0");
FUNCTION("lgamma", NUMBERS, COMPLEX, BOTH, .aliases = "torch.special.gammaln");
FUNCTION("log", NUMBERS, NONE, BOTH);
FUNCTION("log10", NUMBERS, NONE, BOTH);
FUNCTION("log1p", NUMBERS, NONE, BOTH, .aliases = "torch.special.log1p");
FUNCTION("log2", NUMBERS, NONE, BOTH);
FUNCTION("logit", INT | FLOATS, COMPLEX, BOTH, .aliases = "torch.special.logit");
FUNCTION("rad2deg", REALS, COMPLEX, BOTH);
FUNCTION("reciprocal", NUMBERS, NONE, BOTH);
FUNCTION("rsqrt", NUMBERS, NONE, BOTH);
FUNCTION("sigmoid", NUMBERS, NONE, BOTH, .aliases = "torch.special.expit");
FUNCTION("sin", NUMBERS, NONE, BOTH);
FUNCTION("sinc", NUMBERS, NONE, BOTH, .aliases = "torch.special.sinc");
FUNCTION("sinh", NUMBERS, NONE, BOTH);
FUNCTION("sqrt", NUMBERS, NONE, BOTH);
FUNCTION("tan", NUMBERS, NONE, BOTH);
FUNCTION("tanh", NUMBERS, NONE, BOTH);

FUNCTION("special.bessel_j0", FLOATS, HALF | COMPLEX, OUT);
FUNCTION("special.bessel_j1", FLOATS, HALF | COMPLEX, OUT);
FUNCTION("special.bessel_y0", FLOATS, HALF | COMPLEX, OUT);
FUNCTION("special.bessel_y1", FLOATS, HALF | COMPLEX, OUT);
FUNCTION("special.entr", NUMBERS, COMPLEX, OUT);
FUNCTION("special.erfcx", FLOATS, HALF | COMPLEX, OUT);
FUNCTION("special.i0e", REALS, COMPLEX, OUT);
FUNCTION("special.i1", FLOATS, COMPLEX, OUT);
FUNCTION("special.i1e", FLOATS, COMPLEX, OUT);
FUNCTION("special.log_ndtr", FLOATS, HALF | COMPLEX, OUT);
FUNCTION("special.modified_bessel_i0", FLOATS, HALF | COMPLEX, OUT);
FUNCTION("special.modified_bessel_i1", FLOATS, HALF | COMPLEX, OUT);
FUNCTION("special.ndtr", FLOATS, COMPLEX, OUT);
FUNCTION("special.ndtri", FLOATS, HALF | COMPLEX, OUT);
FUNCTION("special.spherical_bessel_j0", FLOATS, HALF | COMPLEX, OUT);

TORCH("abs", EVERY_NUMBER, BOOL, BOTH, .aliases = "torch.absolute torch.Tensor.__abs__");
TORCH("ceil", NUMBERS, BOOL | COMPLEX, BOTH);
TORCH("floor", NUMBERS, BOOL | COMPLEX, BOTH);
TORCH("frac", REALS, BOOL | INT | COMPLEX, BOTH);
TORCH("neg", EVERY_NUMBER, BOOL, BOTH, .aliases = "torch.negative torch.Tensor.__neg__");
TORCH("relu", NUMBERS, BOOL | COMPLEX, INPLACE, .traits = OPINFO_ANY_ZERO);
TORCH("round", NUMBERS, BOOL | COMPLEX, BOTH, .exact_unary = mpfr_rint_roundeven);
TORCH("sign", NUMBERS, COMPLEX, BOTH, .traits = OPINFO_ANY_ZERO);
TORCH("square", NUMBERS, NONE, BOTH);
TORCH("trunc", NUMBERS, BOOL | COMPLEX, BOTH, .aliases = "torch.fix");
TORCH("nn.functional.gelu", FLOATS, BOOL | INT | COMPLEX, NONE, .traits = OPINFO_ANY_ZERO);
TORCH("nn.functional.logsigmoid", REALS, BOOL | INT | COMPLEX, NONE, .traits = OPINFO_ANY_ZERO);
TORCH("nn.functional.silu", REALS, BOOL | INT, INPLACE);
TORCH("nn.functional.softsign", REALS, BOOL, NONE);

PREDICATE("isfinite", BOOL | NUMBERS, NONE, NONE);
PREDICATE("isinf", BOOL | NUMBERS, NONE, NONE);
PREDICATE("isnan", BOOL | NUMBERS, NONE, NONE);
PREDICATE("isneginf", NUMBERS, COMPLEX, OUT);
PREDICATE("isposinf", NUMBERS, COMPLEX, OUT);
PREDICATE("logical_not", BOOL | NUMBERS, NONE, OUT);
PREDICATE("signbit", NUMBERS, COMPLEX, OUT);

TORCH("add", EVERY_NUMBER, NONE, BOTH, .traits = OPERANDS, .aliases = "torch.Tensor.__add__");
TORCH("atan2", INT | FLOATS, COMPLEX, BOTH, .traits = TENSORS | OPINFO_GIVES_FLOAT);
TORCH("copysign", NUMBERS, COMPLEX, BOTH, .traits = OPERANDS | OPINFO_GIVES_FLOAT);
TORCH("div", NUMBERS, NONE, BOTH, .traits = OPERANDS | OPINFO_GIVES_FLOAT,
      .aliases = "torch.divide torch.true_divide");
TORCH("floor_divide", INT | FLOATS, BOOL | COMPLEX, BOTH, .traits = OPERANDS | OPINFO_ANY_ZERO);
TORCH("fmax", NUMBERS, COMPLEX, OUT, .traits = TENSORS | OPINFO_ANY_ZERO);
TORCH("fmin", NUMBERS, COMPLEX, OUT, .traits = TENSORS | OPINFO_ANY_ZERO);
TORCH("fmod", INT | FLOATS, BOOL | COMPLEX, BOTH, .traits = OPERANDS);
TORCH("heaviside", NUMBERS, COMPLEX, BOTH, .traits = OPINFO_BROADCASTS);
TORCH("hypot", REALS, INT | COMPLEX, BOTH, .traits = TENSORS);
TORCH("logaddexp", FLOATS, INT, OUT, .traits = TENSORS);
TORCH("logaddexp2", FLOATS, INT | COMPLEX, OUT, .traits = TENSORS);
TORCH("maximum", BOOL | NUMBERS, COMPLEX, OUT, .traits = TENSORS | OPINFO_ANY_ZERO,
      .aliases = "torch.max");
TORCH("minimum", BOOL | NUMBERS, COMPLEX, OUT, .traits = TENSORS | OPINFO_ANY_ZERO,
      .aliases = "torch.min");
TORCH("mul", EVERY_NUMBER, NONE, BOTH, .traits = OPERANDS, .aliases = "torch.multiply");
TORCH("nextafter", FLOATS, INT | COMPLEX, BOTH, .traits = OPINFO_BROADCASTS);
TORCH("pow", FLOATS, NONE, BOTH, .traits = OPERANDS);
TORCH("remainder", INT | FLOATS, BOOL | COMPLEX, BOTH, .traits = OPERANDS | OPINFO_ANY_ZERO,
      .exact_binary = exact_modulo);
TORCH("sub", EVERY_NUMBER, BOOL, BOTH, .traits = OPERANDS, .aliases = "torch.subtract");
TORCH("xlogy", FLOATS, COMPLEX, BOTH, .traits = OPERANDS, .aliases = "torch.special.xlogy");
TORCH("special.xlog1py", FLOATS, COMPLEX, OUT, .traits = OPERANDS);

COMPARISON("eq", BOOL | NUMBERS, NONE, OUT);
COMPARISON("ge", NUMBERS, COMPLEX, OUT, .aliases = "torch.greater_equal");
COMPARISON("gt", NUMBERS, COMPLEX, OUT, .aliases = "torch.greater");
COMPARISON("le", NUMBERS, COMPLEX, OUT, .aliases = "torch.less_equal");
COMPARISON("lt", NUMBERS, COMPLEX, OUT, .aliases = "torch.less");
COMPARISON("ne", BOOL | NUMBERS, NONE, OUT, .aliases = "torch.not_equal");
LOGICAL("logical_and", BOOL | INT | FLOATS, NONE, OUT);
LOGICAL("logical_or", BOOL | INT | FLOATS, NONE, OUT);
LOGICAL("logical_xor", BOOL | INT | FLOATS, NONE, OUT);
