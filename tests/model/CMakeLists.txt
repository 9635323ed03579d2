starling_test(model SOURCES playback_test.cpp step_schedule_test.cpp USES starling_model)
