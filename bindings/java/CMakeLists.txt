find_package(Java 17 COMPONENTS Development)
if(NOT Java_FOUND)
  message(FATAL_ERROR "libflow needs a JDK, 17 or later. Set JAVA_HOME, or on Debian or Ubuntu: "
                      "apt-get install default-jdk-headless. For Python and workers alone, give pip "
                      "--config-settings cmake.define.LIBFLOW_JAVA=OFF")
endif()
# The headers of the JDK that compiles the classes; FindJNI may pick another.
file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
cmake_path(GET javac PARENT_PATH jdk)
cmake_path(GET jdk PARENT_PATH jdk)
set(JNI_INCLUDES ${jdk}/include ${jdk}/include/linux ${jdk}/include/darwin CACHE INTERNAL "")

set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
set(header ${CMAKE_CURRENT_BINARY_DIR}/include/org_libflow_core_Core.h)
set(compiled ${CMAKE_CURRENT_BINARY_DIR}/compiled.stamp)
file(GLOB_RECURSE java_sources CONFIGURE_DEPENDS src/main/java/*.java)
file(GLOB module_folders LIST_DIRECTORIES true ${PROJECT_SOURCE_DIR}/modules/*/java)
foreach(folder ${module_folders})
  file(GLOB_RECURSE module_sources CONFIGURE_DEPENDS ${folder}/*.java)
  list(APPEND java_sources ${module_sources})
endforeach()
file(GLOB module_resources LIST_DIRECTORIES true ${PROJECT_SOURCE_DIR}/modules/*/resources)
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/modules/jdbc)
  file(READ src/main/java/module-info.java descriptor)
  string(REGEX REPLACE "// A build without.*" "}" descriptor "${descriptor}")
  file(CONFIGURE OUTPUT module-info.java CONTENT "${descriptor}")
  list(TRANSFORM java_sources REPLACE "^.*/module-info" ${CMAKE_CURRENT_BINARY_DIR}/module-info)
endif()
# Inline concatenation: the default links each call site at run time, which delays the first item.
add_custom_command(
  OUTPUT ${compiled} ${header}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${classes}
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 17 -encoding UTF-8 -g -XDstringConcat=inline
          --module-version ${PROJECT_VERSION} -d ${classes} -h include ${java_sources}
  COMMAND ${CMAKE_COMMAND} -E touch ${compiled} ${header}
  DEPENDS ${java_sources} VERBATIM)

file(GLOB shim_sources CONFIGURE_DEPENDS src/main/c/*.c)
add_library(flow_jni SHARED ${shim_sources} ${header})
target_include_directories(flow_jni SYSTEM PRIVATE ${JNI_INCLUDES} ${CMAKE_CURRENT_BINARY_DIR}/include)
target_compile_options(flow_jni PRIVATE ${FLOW_DIRECT_CALLS})
target_link_libraries(flow_jni PRIVATE flow ${CMAKE_DL_LIBS} pthread)
target_link_options(flow_jni PRIVATE ${FLOW_STAY_LOADED}) # Python's main thread sleeps in it for ever
# No FLOW_OWN_FOLDER_FIRST: later libraries would inherit it, and search a deleted temporary folder.
set_target_properties(flow_jni PROPERTIES C_VISIBILITY_PRESET hidden INSTALL_RPATH ${FLOW_OWN_FOLDER}
                                          BUILD_WITH_INSTALL_RPATH ON)

set(jar ${PROJECT_BINARY_DIR}/libflow.jar)
set(natives ${classes}/org/libflow/native/${FLOW_SYSTEM}-${FLOW_PROCESSOR})
# For ClassLoaders.java.
list(TRANSFORM java_sources REPLACE "^.*/java/(.+)[.]java$" "\\1" OUTPUT_VARIABLE class_names)
list(TRANSFORM class_names REPLACE / .)
list(FILTER class_names EXCLUDE REGEX -info)
file(CONFIGURE OUTPUT classes.txt CONTENT "${class_names}")
file(CONFIGURE OUTPUT release.txt CONTENT "${PROJECT_VERSION}\n") # for Library.java
file(CONFIGURE OUTPUT manifest CONTENT "Implementation-Version: ${PROJECT_VERSION}\n")
if(module_resources)
  set(copy_resources ${CMAKE_COMMAND} -E copy_directory ${module_resources} ${classes})
endif()
add_custom_command(
  OUTPUT ${jar}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${natives}
  COMMAND ${CMAKE_COMMAND} -E copy classes.txt ${classes}/org/libflow/runtime
  COMMAND ${CMAKE_COMMAND} -E copy release.txt ${classes}/org/libflow/core
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:flow> $<TARGET_FILE:flow_jni> ${natives}
  COMMAND ${FLOW_STRIP_DEBUG} ${natives}/$<TARGET_FILE_NAME:flow> ${natives}/$<TARGET_FILE_NAME:flow_jni>
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_BINARY_DIR}/licenses ${classes}/META-INF/licenses
  COMMAND ${copy_resources}
  COMMAND ${Java_JAR_EXECUTABLE} --create --no-compress --file ${jar} --manifest manifest -C ${classes} .
  DEPENDS ${compiled} flow flow_jni VERBATIM)
add_custom_target(flow_jar ALL DEPENDS ${jar})
configure_file(pom.xml.in ${PROJECT_BINARY_DIR}/libflow.pom @ONLY)
