starling_layer(coulomb
  SOURCES c_interface.cpp coulomb.cpp far_field.cpp lists.cpp method.cpp near_field.cpp ownership.cpp pair_sum.cpp
          pass.cpp solver.cpp tree.cpp
  USES starling_comm starling_fmm starling_tasks
  PRIVATE starling_partition)
