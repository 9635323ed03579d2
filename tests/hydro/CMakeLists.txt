starling_test(hydro SOURCES loops_test.cpp view_test.cpp USES starling_hydro)
