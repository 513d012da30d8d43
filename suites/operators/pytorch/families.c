/* PyTorch's operators whose family has the reference: name, claimed dtypes, refused dtypes and
 * variants. */
#include "table.h"

enum {
    SIGNALS = FLOATS | OPINFO_COMPLEX64 | OPINFO_COMPLEX128,
};

#define REDUCTION(...) TORCH(__VA_ARGS__, .family = &opinfo_reduction)
#define SPECTRAL(name, claimed, refused) \
    TORCH(name, claimed, (refused) | HALF, OUT, .family = &opinfo_spectral)
#define LINALG(...) TORCH(__VA_ARGS__, .family = &opinfo_linalg)
#define INDEXING(name, ...) \
    TORCH(name, BOOL | NUMBERS, NONE, __VA_ARGS__, .family = &opinfo_indexing)
#define LAYER(name, its_family, claimed, refused, ...)                                   \
    TORCH("nn.functional." name, claimed, refused, NONE, .family = &opinfo_##its_family, \
          __VA_ARGS__)

REDUCTION("all", BOOL | INT | FLOATS, NONE, OUT);
REDUCTION("amax", BOOL | NUMBERS, COMPLEX, OUT);
REDUCTION("amin", BOOL | NUMBERS, COMPLEX, OUT);
REDUCTION("any", BOOL | INT | FLOATS, NONE, OUT);
REDUCTION("argmax", NUMBERS, BOOL | COMPLEX, OUT);
REDUCTION("argmin", NUMBERS, BOOL | COMPLEX, OUT);
REDUCTION("cumprod", INT | FLOATS, NONE, BOTH);
REDUCTION("cumsum", BOOL | NUMBERS, NONE, BOTH);
REDUCTION("logcumsumexp", FLOATS, BOOL | INT, OUT);
REDUCTION("logsumexp", FLOATS, NONE, OUT, .aliases = "torch.special.logsumexp");
REDUCTION("mean", REALS, BOOL | INT, NONE);
REDUCTION("nanmean", FLOATS, BOOL | INT, OUT);
REDUCTION("nansum", INT | FLOATS, NONE, OUT);
REDUCTION("prod", INT | FLOATS, NONE, NONE);
REDUCTION("std", FLOATS, BOOL | INT, OUT);
REDUCTION("sum", BOOL | EVERY_NUMBER, NONE, NONE);
REDUCTION("var", FLOATS, BOOL | INT, OUT);
REDUCTION("linalg.vector_norm", FLOATS, BOOL | INT, OUT);

SPECTRAL("fft.fft", SIGNALS, NONE);
SPECTRAL("fft.fft2", SIGNALS, NONE);
SPECTRAL("fft.fftn", SIGNALS, NONE);
SPECTRAL("fft.hfft", SIGNALS, NONE);
SPECTRAL("fft.hfft2", SIGNALS, NONE);
SPECTRAL("fft.hfftn", SIGNALS, NONE);
SPECTRAL("fft.ifft", SIGNALS, NONE);
SPECTRAL("fft.ifft2", SIGNALS, NONE);
SPECTRAL("fft.ifftn", SIGNALS, NONE);
SPECTRAL("fft.ihfft", FLOATS, COMPLEX);
SPECTRAL("fft.ihfft2", FLOATS, COMPLEX);
SPECTRAL("fft.ihfftn", FLOATS, COMPLEX);
SPECTRAL("fft.irfft", SIGNALS, NONE);
SPECTRAL("fft.irfft2", SIGNALS, NONE);
SPECTRAL("fft.irfftn", SIGNALS, NONE);
SPECTRAL("fft.rfft", FLOATS, COMPLEX);
SPECTRAL("fft.rfft2", FLOATS, COMPLEX);
SPECTRAL("fft.rfftn", FLOATS, COMPLEX);

LINALG("bmm", INT | FLOATS, BOOL, OUT);
LINALG("dot", INT | FLOATS, BOOL, OUT, .aliases = "torch.vdot");
LINALG("logdet", FLOATS, INT | HALF, NONE);
LINALG("matmul", INT | FLOATS, BOOL, OUT, .aliases = "torch.linalg.matmul");
LINALG("mm", INT | FLOATS, BOOL, OUT);
LINALG("mv", INT | FLOATS, BOOL, OUT);
LINALG("trace", INT | FLOATS, BOOL, NONE);
LINALG("linalg.cholesky", FLOATS, INT | HALF, OUT);
LINALG("linalg.det", FLOATS, INT | HALF, OUT, .aliases = "torch.det");
LINALG("linalg.eigvalsh", FLOATS, INT | HALF, OUT);
LINALG("linalg.inv", FLOATS, INT | HALF, OUT, .aliases = "torch.inverse");
LINALG("linalg.matrix_exp", FLOATS, INT, NONE, .aliases = "torch.matrix_exp");
LINALG("linalg.matrix_norm", FLOATS, INT, OUT);
LINALG("linalg.matrix_power", FLOATS, NONE, OUT, .aliases = "torch.matrix_power");
LINALG("linalg.pinv", FLOATS, INT | HALF, OUT);
LINALG("linalg.solve", FLOATS, INT | HALF, OUT);
LINALG("linalg.solve_triangular", FLOATS, INT | HALF, OUT);
LINALG("linalg.svdvals", FLOATS, INT | HALF, OUT);

INDEXING("cat", OUT, .aliases = "torch.concat torch.concatenate");
INDEXING("gather", OUT);
INDEXING("index_add", BOTH);
INDEXING("index_copy", BOTH);
INDEXING("index_fill", INPLACE);
INDEXING("index_select", OUT);
INDEXING("masked_fill", INPLACE);
INDEXING("masked_select", OUT);
INDEXING("scatter", BOTH);
INDEXING("scatter_add", BOTH);
INDEXING("take", OUT);

LAYER("softmax", softmax, REALS, BOOL | INT, .aliases = "torch.softmax torch.special.softmax");
LAYER("log_softmax", softmax, REALS, BOOL | INT, .aliases = "torch.log_softmax");
LAYER("layer_norm", normalisation, REALS, BOOL | INT);
LAYER("rms_norm", normalisation, REALS, BOOL | INT);
LAYER("conv1d", convolution, FLOATS, BOOL);
LAYER("conv2d", convolution, FLOATS, BOOL);
LAYER("conv3d", convolution, FLOATS, BOOL);
LAYER("max_pool1d", pooling, FLOATS, BOOL);
LAYER("max_pool2d", pooling, REALS, BOOL);
LAYER("max_pool3d", pooling, FLOATS, BOOL);
LAYER("avg_pool1d", pooling, FLOATS, BOOL);
LAYER("avg_pool2d", pooling, REALS, BOOL);
LAYER("avg_pool3d", pooling, FLOATS, BOOL);
LAYER("adaptive_avg_pool2d", pooling, FLOATS, BOOL);
LAYER("adaptive_max_pool2d", pooling, FLOATS, BOOL);
/* In PyTorch 1.13 it is private, and also returns the weights. */
LAYER("scaled_dot_product_attention", attention, FLOATS, BOOL,
      .symbol =
          "getattr(torch.nn.functional, 'scaled_dot_product_attention', lambda *given, **named: "
          "torch.nn.functional._scaled_dot_product_attention(*given, **named)[0])");
