starling_layer(domain USES starling_comm starling_gravity starling_hydro starling_io starling_mesh starling_partition
                           starling_potentials starling_tasks)
