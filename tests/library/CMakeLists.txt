starling_test(library SOURCES task_graph_test.cpp USES Starling::starling)
