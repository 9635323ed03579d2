starling_layer(numa
  SOURCES energy.cpp kernel_calls.cpp machine.cpp mapping.cpp memory.cpp pinning.cpp release.cpp
  USES starling_base Threads::Threads
  PRIVATE hwloc::hwloc)
