starling_layer(params USES starling_base)
