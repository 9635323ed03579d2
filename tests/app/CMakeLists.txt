starling_test(app SOURCES forecast_test.cpp USES starling_app)
