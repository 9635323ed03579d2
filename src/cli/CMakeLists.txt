starling_layer(cli USES starling_tasks CLI11::CLI11)
