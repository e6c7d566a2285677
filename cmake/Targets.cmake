# How a folder declares its targets. In DEPENDS, "base" means saltus_base; any other library keeps its own name.

# Adds each folder (or pattern) that has a CMakeLists.txt.
function(saltus_add_folders)
  foreach(pattern IN LISTS ARGN)
    file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${pattern}/CMakeLists.txt)
    foreach(list IN LISTS lists)
      get_filename_component(folder ${list} DIRECTORY)
      add_subdirectory(${folder})
    endforeach()
  endforeach()
endfunction()

# Compiles *.kernel.c files into `target` for the host, and embeds their flattened text for CUDA and OpenCL.
function(saltus_add_kernels target)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmbedKernel.cmake)
  foreach(kernel IN LISTS ARGN)
    get_filename_component(source ${kernel} ABSOLUTE)
    file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${source})
    string(MAKE_C_IDENTIFIER "saltus_text_${relative}" symbol)
    set(text ${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels/${symbol}.c)
    add_custom_command(
      OUTPUT ${text}
      COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DSOURCE=${source} -DSYMBOL=${symbol} -DOUTPUT=${text}
              -P ${script}
      DEPENDS ${source} ${script}
      DEPFILE ${text}.d
      COMMENT "Embedding ${relative}"
      VERBATIM)
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS SALTUS_KERNEL_TEXT=${symbol})
    target_sources(${target} PRIVATE ${source} ${text})
  endforeach()
endfunction()

function(saltus_fill_target target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;KERNELS;DEPENDS")
  target_sources(${target} PRIVATE ${ARG_SOURCES})
  saltus_add_kernels(${target} ${ARG_KERNELS})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  foreach(library IN LISTS ARG_DEPENDS)
    if(TARGET saltus_${library} OR IS_DIRECTORY ${PROJECT_SOURCE_DIR}/src/${library})
      set(library saltus_${library})
    endif()
    target_link_libraries(${target} PUBLIC ${library})
  endforeach()
endfunction()

# saltus_add_library(name SOURCES ... KERNELS ... DEPENDS ...) makes the static library saltus_<name>.
function(saltus_add_library name)
  string(REGEX REPLACE "^saltus_" "" name ${name})
  add_library(saltus_${name} STATIC)
  saltus_fill_target(saltus_${name} ${ARGN})
endfunction()

# saltus_add_executable(name SOURCES ... KERNELS ... DEPENDS ...) makes a program in the build folder's top.
function(saltus_add_executable name)
  add_executable(${name})
  saltus_fill_target(${name} ${ARGN})
endfunction()

# saltus_add_test(name SOURCES ... KERNELS ... DEPENDS ...) makes the cmocka program <name> and has ctest run it.
# It includes relative to tests/ too, and TEST_SOURCE_DIR is the folder of its CMakeLists.txt.
function(saltus_add_test name)
  saltus_add_executable(${name} ${ARGN})
  target_link_libraries(${name} PUBLIC ${CMOCKA_LIBRARY})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE TEST_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  add_test(NAME ${name} COMMAND ${name})
endfunction()
