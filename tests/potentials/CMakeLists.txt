# The keys are compiled in, so that this test does not wait for the whole program.
starling_test(potentials SOURCES incomplete_gamma_test.cpp potentials_test.cpp
                                 ${PROJECT_SOURCE_DIR}/src/run/setup/potential_keys.cpp
              USES starling_potentials starling_io)
target_include_directories(test_potentials PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(test_potentials PROPERTIES UNITY_BUILD OFF)
