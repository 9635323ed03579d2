# The keys are compiled in, so that this test does not wait for the whole program.
starling_mpi_test(groups RANKS 1 2 5
                  SOURCES friends_test.cpp output_test.cpp ${PROJECT_SOURCE_DIR}/src/run/outputs/group_output.cpp
                  USES starling_groups)
target_include_directories(test_groups PRIVATE ${PROJECT_SOURCE_DIR}/src)
