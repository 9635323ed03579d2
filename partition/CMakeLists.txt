starling_layer(partition
  SOURCES curve.cpp metis.cpp partition.cpp relabel.cpp
  USES starling_base
  PRIVATE metis::metis)
