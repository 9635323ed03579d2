starling_layer(xs
  SOURCES cross_sections.cpp index.cpp sorted_kernel.cpp sweep.cpp tables.cpp unsorted_kernels.cpp
  USES starling_tasks
  PRIVATE starling_simd)
