starling_layer(numa SOURCES machine.cpp pinning.cpp USES starling_base Threads::Threads PRIVATE hwloc::hwloc)
