starling_layer(partition
  SOURCES curve.cpp grid.cpp metis.cpp partition.cpp recutter.cpp refine.cpp relabel.cpp
  USES starling_base
  PRIVATE metis::metis)
