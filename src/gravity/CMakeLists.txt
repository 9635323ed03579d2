starling_layer(gravity SOURCES gravity.cpp mesh_share.cpp near_field.cpp USES starling_fmm starling_time)
