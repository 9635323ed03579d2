cmake_minimum_required(VERSION 3.22)
project(task_graph LANGUAGES CXX)

find_package(Starling 0.1 REQUIRED)
add_executable(heat heat.cpp)
target_link_libraries(heat PRIVATE Starling::starling)
