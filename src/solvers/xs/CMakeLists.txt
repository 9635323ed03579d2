starling_layer(xs USES starling_tasks
  PRIVATE starling_simd)
# A weight is a product and then a difference. Fused, they would round differently in each place of a window.
set_source_files_properties(sweep.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
