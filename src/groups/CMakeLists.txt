starling_layer(groups
  SOURCES attach.cpp border.cpp catalogue_file.cpp friends.cpp linker.cpp measure.cpp numbering.cpp tree.cpp
  USES starling_comm starling_io starling_space starling_tasks)
