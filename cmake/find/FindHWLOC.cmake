include(${CMAKE_CURRENT_LIST_DIR}/plain_library.cmake)
starling_find_plain_library(HWLOC hwloc/autogen/config.h hwloc HWLOC_VERSION_MAJOR HWLOC_VERSION_MINOR)
