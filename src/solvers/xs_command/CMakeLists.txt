starling_layer(xs_command USES starling_xs
  PRIVATE starling_cli starling_comm starling_simd)
