starling_test(gravity SOURCES gravity_test.cpp USES starling_gravity)
