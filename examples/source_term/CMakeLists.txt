cmake_minimum_required(VERSION 3.22)
project(source_term LANGUAGES CXX)

find_package(Starling 0.1 REQUIRED)
add_executable(relax relax.cpp)
target_link_libraries(relax PRIVATE Starling::starling)
