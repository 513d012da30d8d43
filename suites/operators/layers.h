/* References for stateful layers, in long double. Their arguments are named as in torch.nn. */
#pragma once

#include <opinfo/opinfo.h>

typedef struct opinfo_value *layer(const struct opinfo_value *arguments);

layer layer_linear, layer_bilinear, layer_convolution, layer_batch_norm, layer_group_norm,
    layer_instance_norm, layer_layer_norm, layer_embedding, layer_prelu, layer_dropout,
    layer_softmax, layer_rnn_cell, layer_gru_cell, layer_lstm_cell;
