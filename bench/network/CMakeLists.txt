add_library(delay MODULE delay.cpp)
target_link_libraries(delay PRIVATE MPI::MPI_CXX)
set_target_properties(delay PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

find_library(simgrid_LIBRARY simgrid)
if(simgrid_LIBRARY)
  add_executable(simgrid_replay simgrid_replay.cpp)
  target_link_libraries(simgrid_replay PRIVATE ${simgrid_LIBRARY})
endif()
