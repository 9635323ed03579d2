starling_layer(particles USES starling_params)
