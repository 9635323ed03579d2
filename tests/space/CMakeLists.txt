starling_test(space SOURCES search_test.cpp trees_test.cpp USES starling_space)
