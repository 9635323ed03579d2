starling_layer(step USES starling_exchange starling_mesh)
