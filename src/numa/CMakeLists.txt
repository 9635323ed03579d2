starling_layer(numa SOURCES machine.cpp pinning.cpp release.cpp USES starling_base Threads::Threads PRIVATE hwloc::hwloc)
