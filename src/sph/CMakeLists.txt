starling_layer(sph SOURCES batches.cpp density.cpp evolve.cpp force.cpp gradient.cpp limiter.cpp view.cpp
               USES starling_space starling_time)
