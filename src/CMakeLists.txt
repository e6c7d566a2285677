# The layers, from the bottom up. A new file or folder within one needs no line here.
saltus_add_layer(base DEPENDS m Threads::Threads)
saltus_add_layer(simd DEPENDS base)
add_subdirectory(comm)
add_subdirectory(device)
saltus_add_layer(model DEPENDS base)
saltus_add_layer(formats DEPENDS model)
saltus_add_layer(system DEPENDS comm simd device model OpenMP::OpenMP_C)
saltus_add_layer(pairlist GPU_KERNELS prune.kernel.c search.kernel.c DEPENDS system)
saltus_add_layer(domain DEPENDS pairlist)
saltus_add_layer(forces GPU_KERNELS pairs/pairs.kernel.c DEPENDS domain)
saltus_add_layer(methods GPU_KERNELS free_energy/soft_pairs.kernel.c DEPENDS forces formats ${CMAKE_DL_LIBS})
saltus_add_layer(dynamics GPU_KERNELS coupling/measure.kernel.c update/move.kernel.c DEPENDS system)
saltus_add_layer(engine DEPENDS methods dynamics domain)
saltus_add_layer(output DEPENDS engine formats)
saltus_add_layer(multisim DEPENDS output)
saltus_add_layer(run DEPENDS multisim)
saltus_add_layer(api DEPENDS run)

# _GNU_SOURCE brings the locks that belong to an open file, not to a process, and the sets of CPUs.
foreach(layer output multisim run)
  target_compile_definitions(saltus_${layer} PRIVATE _GNU_SOURCE PUBLIC SALTUS_VERSION="${PROJECT_VERSION}")
endforeach()
# On the host only tests run these, and their DFTs take minutes to optimise when their sizes are not constants.
file(GLOB fused_kernels forces/ewald/convolution/fused/*.kernel.c)
set_property(SOURCE ${fused_kernels} APPEND PROPERTY COMPILE_OPTIONS -Og -DSALTUS_HOST_CLONES=)
# Only then does a loop with floorf become vectors.
set_property(SOURCE forces/ewald/slabs/exchange.kernel.c APPEND PROPERTY COMPILE_OPTIONS -fno-trapping-math)
