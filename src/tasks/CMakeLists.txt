starling_layer(tasks USES starling_base starling_numa Threads::Threads)
