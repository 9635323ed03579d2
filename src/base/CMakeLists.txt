starling_layer(base USES fmt::fmt)
