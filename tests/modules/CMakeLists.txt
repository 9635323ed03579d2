# The program with two more modules, for tests/system/test_modules.py.
add_executable(starling_with_modules main.cpp exercise.cpp ${PROJECT_SOURCE_DIR}/examples/module/relaxation.cpp)
target_link_libraries(starling_with_modules PRIVATE starling_app)
