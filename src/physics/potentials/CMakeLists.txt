starling_layer(potentials USES starling_base)
