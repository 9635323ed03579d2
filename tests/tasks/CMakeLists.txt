starling_test(tasks
  SOURCES order_test.cpp placement_test.cpp random_graph_test.cpp tracer_test.cpp scheduler_test.cpp
  USES starling_tasks)
