starling_layer(numa USES starling_base Threads::Threads
  PRIVATE HWLOC::HWLOC)
