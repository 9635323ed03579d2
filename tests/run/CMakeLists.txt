starling_test(run SOURCES forecast_test.cpp USES starling_run)
