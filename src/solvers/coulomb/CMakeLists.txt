starling_layer(coulomb USES starling_comm starling_fmm starling_tasks
  PRIVATE starling_partition)
