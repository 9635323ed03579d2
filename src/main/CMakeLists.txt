add_executable(starling main.cpp)
target_link_libraries(starling PRIVATE starling_app starling_cli)
