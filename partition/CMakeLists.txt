starling_layer(partition USES starling_base
  PRIVATE METIS::METIS)
