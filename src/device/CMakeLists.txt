option(SALTUS_OPENCL "Build the OpenCL back end, if its headers are installed" ON)
find_path(OPENCL_INCLUDE_DIR CL/cl.h)
find_path(VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES vkFFT VkFFT vkfft)

set(backends
    host/backend.c host/memory.c host/launch.c host/dft.c host/fft.c
    cuda/backend.c cuda/device.c cuda/program.c cuda/launch.c cuda/table.c cuda/nvrtc.c cuda/fft.c cuda/hip.c)
set(system_headers "")
set(embedded "")
if(SALTUS_OPENCL AND OPENCL_INCLUDE_DIR)
  list(APPEND backends opencl/backend.c opencl/device.c opencl/program.c opencl/fft.c)
  foreach(name directives expressions macros statements tokens translate types)
    list(APPEND backends opencl/soft_doubles/${name}.c)
  endforeach()
  set(embedded opencl/soft_doubles/library.h)
  list(APPEND system_headers ${OPENCL_INCLUDE_DIR})
  if(VKFFT_INCLUDE_DIR)
    list(APPEND system_headers ${VKFFT_INCLUDE_DIR})
    # VkFFT's host code only writes kernels, and is slow to optimise or instrument.
    set_property(SOURCE opencl/fft.c PROPERTY COMPILE_OPTIONS -O0 -fno-sanitize=all -DSALTUS_HAVE_VKFFT=1)
  else()
    message(STATUS "VkFFT was not found, so OpenCL devices will have no FFT")
  endif()
else()
  list(APPEND backends opencl/absent.c)
  message(STATUS "Building without the OpenCL back end")
endif()
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS /usr/local/cuda/include)
if(NVTX_INCLUDE_DIR)
  set_property(SOURCE profiler.c PROPERTY COMPILE_OPTIONS -DSALTUS_HAVE_NVTX -isystem ${NVTX_INCLUDE_DIR})
endif()
# A back end's functions have the table's signatures, whatever they need of them.
set_property(SOURCE ${backends} APPEND PROPERTY COMPILE_OPTIONS -Wno-unused-parameter)

saltus_add_library(device
  SOURCES backend/cache.c backend/support.c detect.c device.c fft.c fork.c graph.c launch.c memory.c objects.c
          profiler.c program.c reuse.c stream.c timer.c merge/bytes.c merge/groups.c merge/launcher.c merge/merging.c
          merge/sequence.c ${backends}
  KERNELS sanity.kernel.c merge/bytes.kernel.c ${embedded}
  DEPENDS base OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
target_include_directories(saltus_device SYSTEM PRIVATE ${system_headers})
