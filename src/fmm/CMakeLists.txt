starling_layer(fmm
  SOURCES far_images.cpp forest.cpp frontier.cpp series.cpp series_tables.cpp traversal.cpp upward.cpp
  USES starling_space)
# Their parameters named `order` would shadow the constant of forest.hpp.
set_source_files_properties(far_images.cpp series_tables.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
