cmake_minimum_required(VERSION 3.22)
project(external_force LANGUAGES CXX)

find_package(Starling 0.1 REQUIRED)
add_executable(trap trap.cpp)
target_link_libraries(trap PRIVATE Starling::starling)
