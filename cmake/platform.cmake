# What the build does differently on Linux and on macOS.

if(NOT CMAKE_SYSTEM_NAME MATCHES "^(Linux|Darwin)$" OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "libflow builds on 64-bit Linux with glibc and on macOS, not on "
                      "${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR}. Use a Linux container or WSL 2.")
endif()

option(LIBFLOW_POSIX "On Linux, build the plain POSIX layer that macOS has, in order to test it" OFF)

if(APPLE)
  set(FLOW_SYSTEM macos)
  set(FLOW_OWN_FOLDER @loader_path)
  set(FLOW_STRIP_DEBUG ${CMAKE_COMMAND} -E true) # the linker leaves it in the object files
else()
  set(FLOW_SYSTEM linux)
  set(FLOW_OWN_FOLDER $ORIGIN)
  set(FLOW_STRIP_DEBUG ${CMAKE_STRIP} --strip-debug)
  set(FLOW_DIRECT_CALLS -fno-semantic-interposition -fno-plt)
  set(FLOW_STAY_LOADED LINKER:-z,nodelete) # on macOS, a constructor sees to it
  set(FLOW_OWN_FOLDER_FIRST LINKER:--disable-new-dtags) # before LD_LIBRARY_PATH
  add_compile_definitions(_GNU_SOURCE=1)
endif()
string(REPLACE arm64 aarch64 FLOW_PROCESSOR ${CMAKE_SYSTEM_PROCESSOR})
if(APPLE OR LIBFLOW_POSIX)
  set(FLOW_LAYER posix)
else()
  set(FLOW_LAYER linux)
endif()

# Drops the sources of the other layer and the other system from a list.
function(flow_choose_sources variable)
  set(others ${${variable}})
  list(FILTER others INCLUDE REGEX "/(layer|memory|system)_[a-z]+[.]c$")
  list(FILTER others EXCLUDE REGEX "/((layer|memory)_${FLOW_LAYER}|system_${FLOW_SYSTEM})[.]c$")
  list(REMOVE_ITEM ${variable} ${others})
  set(${variable} ${${variable}} PARENT_SCOPE)
endfunction()
