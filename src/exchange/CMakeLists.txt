starling_layer(exchange USES starling_domain)
