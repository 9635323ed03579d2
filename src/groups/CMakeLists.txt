starling_layer(groups
  SOURCES attach.cpp border.cpp catalogue_file.cpp friends.cpp kernel_support.cpp linker.cpp measure.cpp
          numbering.cpp star_lengths.cpp tree.cpp
  USES starling_comm starling_io starling_space starling_tasks)
