include(${CMAKE_CURRENT_LIST_DIR}/plain_library.cmake)
starling_find_plain_library(METIS metis.h metis METIS_VER_MAJOR METIS_VER_MINOR METIS_VER_SUBMINOR)

# From 5.2 on, METIS as its authors ship it leaves GKlib for the program to link.
find_library(GKLIB_LIBRARY GKlib HINTS ${GKLIB_ROOT} ENV GKLIB_ROOT PATH_SUFFIXES lib lib64)
if(GKLIB_LIBRARY)
  target_link_libraries(METIS::METIS INTERFACE ${GKLIB_LIBRARY})
endif()
