starling_layer(gravity SOURCES gravity.cpp near_field.cpp USES starling_fmm starling_time)
