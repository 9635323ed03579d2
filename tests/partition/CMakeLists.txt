starling_test(partition SOURCES partition_test.cpp USES starling_partition)
