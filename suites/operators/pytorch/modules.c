/* Layers of torch.nn: name, reference, samples and error samples. */
#include "../layers.h"
#include "table.h"

#define MODULE(name, its_reference, its_samples, its_errors)           \
    TORCH(name, FLOATS, NONE, OPINFO_RELOAD, .family = &opinfo_module, \
          .reference = (its_reference), .samples = (its_samples), .errors = (its_errors))

#define AFFINE(n) "weight=[" #n "], bias=[" #n "]"
#define STATISTICS(n) \
    ", running_mean=[" #n "], running_var=positive[" #n "], num_batches_tracked=at(2)[]"
#define CELL(rows)                                                                          \
    "init=(3, 2), state={weight_ih=[" #rows ",3], weight_hh=[" #rows ",2], bias_ih=[" #rows \
    "], bias_hh=[" #rows "]}"

MODULE("nn.Linear", layer_linear,
       "[2,3], init=(3, 4), state={weight=[4,3], bias=[4]};"
       "[2,2,3], init=(3, 1, bias=false), state={weight=[1,3]};"
       "[0,3], init=(3, 2), state={weight=[2,3], bias=[2]};"
       "[9,67], init=(67, 17), state={weight=[17,67], bias=[17]}",
       "[2,4], init=(3, 4); [2,3], init=(-3, 4) ! negative dimension");
MODULE("nn.Bilinear", layer_bilinear,
       "[2,3], [2,4], init=(3, 4, 2), state={weight=[2,3,4], bias=[2]};"
       "[1,2], [1,2], init=(2, 2, 3, bias=false), state={weight=[3,2,2]}",
       "[2,3], [3,4], init=(3, 4, 2); [2,4], [2,4], init=(3, 4, 2)");
MODULE("nn.Conv1d", layer_convolution,
       "[2,2,7], init=(2, 3, 3), state={weight=[3,2,3], bias=[3]};"
       "[1,4,9], init=(4, 2, 2, stride=2, padding=1, dilation=3, groups=2, bias=false),"
       "state={weight=[2,2,2]}",
       "[1,3,7], init=(2, 3, 3); [1,2,2], init=(2, 3, 3); [1,3,7], init=(3, 4, 1, groups=2) ! "
       "divisible");
MODULE(
    "nn.Conv2d", layer_convolution,
    "[1,2,4,5], init=(2, 3, 3), state={weight=[3,2,3,3], bias=[3]};"
    "[2,2,5,4], init=(2, 4, 2, stride=2, padding=1, groups=2), state={weight=[4,1,2,2], bias=[4]};"
    "[2,5,12,11], init=(5, 9, 3, dilation=2, bias=false), state={weight=[9,5,3,3]}",
    "[1,3,4,4], init=(2, 3, 3); [1,2,2,2], init=(2, 3, 3); [4,4], init=(1, 1, 1)");
MODULE("nn.Conv3d", layer_convolution,
       "[1,2,3,4,3], init=(2, 2, 2, padding=1), state={weight=[2,2,2,2,2], bias=[2]}",
       "[1,1,3,3,3], init=(2, 2, 2)");
MODULE("nn.BatchNorm1d", layer_batch_norm,
       "[5,3], init=(3), state={" AFFINE(3) STATISTICS(
           3) "};"
              "[2,3,4], init=(3, eps=0.5, momentum=0.25), training=true, state={" AFFINE(3)
                  STATISTICS(3) "}",
       "[5,2], init=(3); [1,3], init=(3), training=true ! more than 1 value");
MODULE("nn.BatchNorm2d", layer_batch_norm,
       "[2,3,2,4], init=(3), state={" AFFINE(3)
           STATISTICS(3) "};"
                         "[3,2,9,11], init=(2), state={" AFFINE(2) STATISTICS(2) "}",
       "[2,3,4], init=(3) ! 4D input");
MODULE("nn.GroupNorm", layer_group_norm,
       "[2,4,3], init=(2, 4), state={" AFFINE(4) "}; [2,6,5,9], init=(3, 6, eps=0.5, affine=false)",
       "[2,4,3], init=(3, 4) ! divisible");
MODULE("nn.InstanceNorm1d", layer_instance_norm,
       "[2,3,8], init=(3); [2,2,70], init=(2, affine=true), state={" AFFINE(2) "}",
       "[2,3,4,5], init=(3)");
MODULE("nn.LayerNorm", layer_layer_norm,
       "[3,5], init=(5), state={" AFFINE(5) "}; [2,2,70], init=(70, elementwise_affine=false)",
       "[3,4], init=(5)");
MODULE("nn.Embedding", layer_embedding,
       "index(5)[2,3], init=(5, 4), state={weight=[5,4]}; index(5)[0], init=(5, 2), "
       "state={weight=[5,2]};"
       "index(9)[40], init=(9, 33), state={weight=edge[9,33]}",
       "at(5)[1], init=(5, 4) ! out of range; at(-1)[1], init=(5, 4); [2], init=(5, 4)");
MODULE("nn.PReLU", layer_prelu,
       "[7], state={weight=[1]}; [2,3,4], init=(3), state={weight=[3]}; edge[2,3,70], init=(3), "
       "state={weight=[3]}",
       "[2,4], init=(3)");
MODULE("nn.Dropout", layer_dropout,
       "[3,4], init=(0.0); [3,4], init=(1.0); [70], init=(0.5), training=false",
       "[3], init=(1.5) ! between 0 and 1");
MODULE("nn.Softmax", layer_softmax,
       "[3,5], init=(dim=1); [4,2,3], init=(dim=0); [2,1031], init=(dim=1)", "[3,5], init=(2)");
MODULE("nn.RNNCell", layer_rnn_cell, "[2,3], [2,2]," CELL(2), "[2,4], [2,2], init=(3, 2)");
MODULE("nn.GRUCell", layer_gru_cell, "[2,3], [2,2]," CELL(6), "[2,3], [1,2], init=(3, 2)");
MODULE("nn.LSTMCell", layer_lstm_cell, "[2,3], ([2,2], [2,2])," CELL(8),
       "[2,3], ([2,3], [2,3]), init=(3, 2)");
