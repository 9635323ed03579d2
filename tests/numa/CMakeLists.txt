starling_test(numa SOURCES machine_test.cpp pinning_test.cpp USES starling_numa)
