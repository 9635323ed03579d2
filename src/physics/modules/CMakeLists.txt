starling_layer(modules USES starling_module)
