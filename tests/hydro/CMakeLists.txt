starling_test(hydro SOURCES loops_test.cpp prediction_test.cpp USES starling_hydro)
