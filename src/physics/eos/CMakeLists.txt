starling_layer(eos USES starling_params)
