starling_test(model SOURCES playback_test.cpp USES starling_model)
