# They have the names of NVIDIA's libraries, so a program that links them opens no other.
add_library(mock_nvrtc SHARED nvrtc.c)
set_target_properties(mock_nvrtc PROPERTIES OUTPUT_NAME nvrtc SOVERSION 13)
add_library(mock_cuda SHARED)
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET hidden)
set(kernels pairlist/prune pairlist/search forces/pairs/pairs methods/free_energy/soft_pairs
            dynamics/coupling/measure dynamics/update/move)
list(TRANSFORM kernels REPLACE .+ ${PROJECT_SOURCE_DIR}/src/\\0.kernel.c)
saltus_fill_target(mock_cuda SOURCES contexts.c kernels.c memory.c streams.c work.c KERNELS ${kernels}
                   DEPENDS mock_nvrtc m Threads::Threads)
set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS -O1 -Ualways_inline -Dalways_inline=unused)
target_include_directories(mock_nvrtc PUBLIC ${PROJECT_SOURCE_DIR}/tests)
