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

# Compiles *.kernel.c files into `target` for the host, and embeds their flattened text for CUDA and OpenCL. A header
# is only embedded.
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

set(SALTUS_SIMD_SETS portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND SALTUS_SIMD_SETS avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND SALTUS_SIMD_SETS neon)
endif()
# The sources interleave independent chains, which GCC would undo.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  set(SALTUS_SIMD_ORDER -fno-tree-ter)
endif()
set(SALTUS_SIMD_FLAGS_avx2 -mavx2 -mfma -mpopcnt -mprfchw)
set(SALTUS_SIMD_FLAGS_avx512 -mavx512f -mavx512vl -mavx512dq -mavx512bw -mfma -mpopcnt -mprfchw
                              -mprefer-vector-width=512)

# Compiles *.simd.c files into `target`, once for each instruction set.
function(saltus_add_simd target)
  foreach(file IN LISTS ARGN)
    get_filename_component(source ${file} ABSOLUTE)
    get_filename_component(stem ${file} NAME_WE)
    foreach(set IN LISTS SALTUS_SIMD_SETS)
      set(copy ${CMAKE_CURRENT_BINARY_DIR}/${target}_simd/${stem}_${set}.c)
      file(CONFIGURE OUTPUT ${copy} CONTENT "#define SIMD_SET_HEADER \"simd/${set}.h\"\n#include \"${source}\"\n")
      set_property(SOURCE ${copy} PROPERTY COMPILE_OPTIONS ${SALTUS_SIMD_FLAGS_${set}} -ffp-contract=fast
                                                           -fno-trapping-math ${SALTUS_SIMD_ORDER})
      target_sources(${target} PRIVATE ${copy})
    endforeach()
  endforeach()
endfunction()

function(saltus_fill_target target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;KERNELS;GPU_KERNELS;SIMD;DEPENDS")
  target_sources(${target} PRIVATE ${ARG_SOURCES})
  saltus_add_kernels(${target} ${ARG_KERNELS} ${ARG_GPU_KERNELS})
  set_property(SOURCE ${ARG_GPU_KERNELS} APPEND PROPERTY COMPILE_DEFINITIONS SALTUS_WITHOUT_HOST_CODE)
  saltus_add_simd(${target} ${ARG_SIMD})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  foreach(library IN LISTS ARG_DEPENDS)
    if(TARGET saltus_${library} OR IS_DIRECTORY ${PROJECT_SOURCE_DIR}/src/${library})
      set(library saltus_${library})
    endif()
    target_link_libraries(${target} PUBLIC ${library})
  endforeach()
endfunction()

# saltus_add_library(name SOURCES ... KERNELS ... SIMD ... DEPENDS ...) makes the static library saltus_<name>.
# GPU_KERNELS are those that a SIMD file stands in for on the host, so no host code is made of them.
function(saltus_add_library name)
  string(REGEX REPLACE "^saltus_" "" name ${name})
  add_library(saltus_${name} STATIC)
  saltus_fill_target(saltus_${name} ${ARGN})
endfunction()

# saltus_add_layer(folder GPU_KERNELS ... DEPENDS ...) makes such a library of all C files in and below src/<folder>.
function(saltus_add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "GPU_KERNELS;DEPENDS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.c)
  list(TRANSFORM ARG_GPU_KERNELS PREPEND ${folder}/)
  list(REMOVE_ITEM sources ${ARG_GPU_KERNELS} "")
  foreach(kind kernel simd)
    set(${kind} ${sources})
    list(FILTER ${kind} INCLUDE REGEX "\\.${kind}\\.c$")
    list(FILTER sources EXCLUDE REGEX "\\.${kind}\\.c$")
  endforeach()
  saltus_add_library(${folder} SOURCES ${sources} KERNELS ${kernel} GPU_KERNELS ${ARG_GPU_KERNELS} SIMD ${simd}
                     DEPENDS ${ARG_DEPENDS})
endfunction()

# saltus_add_executable(name SOURCES ... KERNELS ... DEPENDS ...) makes a program in the build folder's top.
function(saltus_add_executable name)
  add_executable(${name})
  saltus_fill_target(${name} ${ARGN})
endfunction()

function(saltus_add_test_program name)
  saltus_add_executable(${name} ${ARGN})
  target_link_libraries(${name} PUBLIC ${CMOCKA_LIBRARY})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE TEST_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

# saltus_add_test(name SOURCES ... KERNELS ... DEPENDS ...) makes the cmocka program <name> and has ctest run it.
# It includes relative to tests/ too, and TEST_SOURCE_DIR is the folder of its CMakeLists.txt.
function(saltus_add_test name)
  saltus_add_test_program(${name} ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# The same on the CUDA devices of tests/device/mock. The link loads that driver, though only dlopen asks for it.
function(saltus_add_mock_test name)
  saltus_add_test_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE -Wl,--no-as-needed mock_cuda mock_nvrtc)
  add_test(NAME ${name} COMMAND ${name} cuda)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT SALTUS_CACHE_DIR=)
endfunction()

# PoCL copies the code after a barrier for each branch that leads to it, and its optimiser multiplies those branches,
# so each of these kernels takes it half a minute, and unoptimised a few seconds. -cl-opt-disable for all would make
# PME's kernels run ten times slower. The shared cases in .ci/run use the optimised ones.
foreach(kernel make_parts pair_forces pair_energies)
  string(APPEND SALTUS_POCL_FLAGS " -D${kernel}=__attribute__((optnone))${kernel}")
endforeach()

# Has ctest also run the tests of program <name> that match `pattern` on OpenCL, one at a time to share PoCL's cache.
function(saltus_add_opencl_test name pattern)
  add_test(NAME ${name}_opencl COMMAND ${name} opencl ${pattern})
  set_tests_properties(${name}_opencl PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK pocl COST 100
                                                 ENVIRONMENT "POCL_EXTRA_BUILD_FLAGS=${SALTUS_POCL_FLAGS}")
endfunction()

# The same for all its tests, where they take PoCL minutes. Only `ctest -C slow` runs them.
function(saltus_add_slow_opencl_test name)
  add_test(NAME ${name}_opencl_slow COMMAND ${name} opencl CONFIGURATIONS slow)
  set_tests_properties(${name}_opencl_slow PROPERTIES ENVIRONMENT "POCL_EXTRA_BUILD_FLAGS=${SALTUS_POCL_FLAGS}")
endfunction()
