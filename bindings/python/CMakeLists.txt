find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.SABIModule)

set(core ${PROJECT_SOURCE_DIR}/libflow)
set(headers ${core}/include/flow.h ${CMAKE_CURRENT_SOURCE_DIR}/signals/jvm_signals.h)
file(GLOB header_parts ${core}/include/flow/*.h)
add_custom_command(
  OUTPUT ffi.c
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/emit_ffi.py libflow._ffi ffi.c ${headers}
  DEPENDS emit_ffi.py ${headers} ${header_parts} VERBATIM)
Python_add_library(_ffi MODULE USE_SABI 3.11 WITH_SOABI ffi.c signals/jvm_signals.c)
target_include_directories(_ffi PRIVATE signals)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/ffi.c PROPERTIES COMPILE_OPTIONS -w)

file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
Python_add_library(_native MODULE USE_SABI 3.11 WITH_SOABI ${native_sources})
target_include_directories(_native PRIVATE ${core}/src/value) # for Arrow's structures alone
target_compile_options(_native PRIVATE ${FLOW_DIRECT_CALLS})
set_target_properties(_native PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)

foreach(target _ffi _native)
  target_link_libraries(${target} PRIVATE flow m ${CMAKE_DL_LIBS} pthread)
  target_link_options(${target} PRIVATE ${FLOW_OWN_FOLDER_FIRST})
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden INSTALL_RPATH ${FLOW_OWN_FOLDER})
endforeach()

install(TARGETS _ffi _native DESTINATION libflow)
if(TARGET flow_jar)
  install(TARGETS flow_jni DESTINATION libflow)
  install(FILES ${PROJECT_BINARY_DIR}/libflow.jar DESTINATION libflow)
endif()
install(DIRECTORY ${PROJECT_BINARY_DIR}/licenses DESTINATION ${SKBUILD_METADATA_DIR})
