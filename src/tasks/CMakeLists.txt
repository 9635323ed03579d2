starling_layer(tasks
  SOURCES conflicts.cpp execution.cpp graph.cpp priorities.cpp queues.cpp recorder.cpp scheduler.cpp
          stealing.cpp thread_pool.cpp
  USES starling_base starling_numa Threads::Threads)
