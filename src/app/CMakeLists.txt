starling_layer(app USES starling_about starling_run)
