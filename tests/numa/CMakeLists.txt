starling_test(numa SOURCES machine_test.cpp memory_test.cpp pinning_test.cpp USES starling_tasks)
