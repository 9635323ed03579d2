starling_layer(base USES fmt::fmt)
target_include_directories(starling_base INTERFACE ${PROJECT_SOURCE_DIR}/include)
