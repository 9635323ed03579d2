include_guard()
include(FindPackageHandleStandardArgs)

# For a Find module: makes PACKAGE::PACKAGE of a library that ships no CMake package. The other arguments are
# the macros of the header whose values make up the version.
macro(starling_find_plain_library package header library)
  find_path(${package}_INCLUDE_DIR ${header})
  find_library(${package}_LIBRARY ${library} PATH_SUFFIXES lib64)
  set(${package}_VERSION "")
  if(${package}_INCLUDE_DIR)
    foreach(macro_name IN ITEMS ${ARGN})
      file(STRINGS ${${package}_INCLUDE_DIR}/${header} definition REGEX "^#define +${macro_name} +[0-9]+")
      string(REGEX MATCH "[0-9]+$" number "${definition}")
      list(APPEND ${package}_VERSION ${number})
    endforeach()
    list(JOIN ${package}_VERSION . ${package}_VERSION)
  endif()
  find_package_handle_standard_args(${package} REQUIRED_VARS ${package}_LIBRARY ${package}_INCLUDE_DIR
                                    VERSION_VAR ${package}_VERSION
                                    REASON_FAILURE_MESSAGE "Set ${package}_ROOT to where it is installed.")
  add_library(${package}::${package} UNKNOWN IMPORTED)
  set_target_properties(${package}::${package} PROPERTIES IMPORTED_LOCATION ${${package}_LIBRARY}
                                                          INTERFACE_INCLUDE_DIRECTORIES ${${package}_INCLUDE_DIR})
endmacro()
