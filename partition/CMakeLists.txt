starling_layer(partition USES starling_base
  PRIVATE metis::metis)
