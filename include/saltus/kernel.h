/* The kernel prelude: one C source for CUDA, HIP, OpenCL and the host. A file named x.kernel.c holds
 *
 *   KERNEL(scale, IN(float4, from), OUT(float, to), VALUE(int, count)) {
 *     CONSTANTS(Model, model);
 *     if (GLOBAL_THREAD < count) to[GLOBAL_THREAD] = model->factor * from[GLOBAL_THREAD].x;
 *   }
 *   PROGRAM(scaling, scale)
 *
 * and defines `const saltus_program_source scaling_program`, for saltus_program_build. Headers with structs and
 * formulas include this one, and serve ordinary host files too. The build pastes each "quoted" header into the device
 * source where it first appears, so include none under #if; <angled> ones reach only the host.
 *
 * Write what C11, C++ and OpenCL C 1.2 share: no compound literals, designated initialisers, implicit casts from
 * void *, file-scope variables or operators on vectors; no bool in a struct that crosses to the device; and no names
 * that OpenCL reserves (local, global, constant, private, kernel, half, or its functions, such as dot, cross, length,
 * distance, normalize, step, sign, mix, min, max, clamp and select).
 *
 * Declaring   KERNEL(name, parameters...), KERNEL_BOUNDED(name, max_threads, min_blocks, parameters...), with 1 to 28
 *             of IN(type, name), OUT(type, name), both restrict, and VALUE(type, name); PROGRAM(name, kernels...);
 *             FUNCTION before an inlined function; GLOBAL and SHARED in pointer types; UNROLL, NO_UNROLL before a loop.
 * Targets     TARGET_HOST, TARGET_CUDA, TARGET_HIP, TARGET_OPENCL, TARGET_NVIDIA (inline PTX works) and NATIVE_LANES
 *             (a GPU's lane operations are cheap, and need no barrier): each 0 or 1, so use #if.
 *             BLOCK_WIDE_LANES: each lane operation is a barrier for a block that may have many warps.
 *             NVIDIA_ARCH: 900 for compute capability 9.0, or 0 without TARGET_NVIDIA.
 * Anywhere    THREAD, BLOCK_SIZE, LANE, WARP (within the block), LANE_COUNT (a literal: 32, or in OpenCL also 8 or 16),
 *             barrier_block(). A block with lane operations has at most 32 warps. The host runs
 *             a block with one thread and one lane, so a cooperative kernel strides by BLOCK_SIZE or LANE_COUNT.
 * Kernel body BLOCK, GRID_SIZE, GLOBAL_THREAD, GLOBAL_WARP (all int); and, in its outermost scope,
 *             SHARED_ARRAY(type, name, count); DYNAMIC_SHARED(type, name); CONSTANTS(Type, name);
 *             const Lanes lanes = LANES();
 * Lanes       Every lane of a warp makes each call together; launch with saltus_config_warps or _lane_blocks.
 *             lane_ballot(lanes, predicate), lane_shuffle_{int,float}(lanes, value, source_lane),
 *             lane_xor_{int,float}(lanes, value, mask), lane_sum_{int,float,long,double}(lanes, value),
 *             lane_{min,max}_{int,float}(lanes, value), lane_sync(lanes). All lanes get a reduction's result.
 *             If the whole block makes each call together, launch with saltus_config_uniform_blocks. So may a file
 *             that defines THREADS_MAY_BE_WARPS before all includes: where there would be BLOCK_WIDE_LANES, it gets
 *             a LANE_COUNT of 1 instead, and as many warps as threads.
 * Types       float2, float4, int2, int4, uint2, uint4 and make_float4() and so on; bool, double, stdint.h's names.
 * Numbers     math.h's functions, accurate, though GPUs may flush denormal floats; fast_rsqrt, fast_exp2,
 *             fast_reciprocal; saturate (NaN gives 0); round_to_int, round_to_long (ties to even, saturating; NaN gives
 *             some integer); float_bits, bits_float, popcount32, lowest_bit (of a non-zero word), mul_hi32, min_int,
 *             max_int; unfused_product (rounded, whatever is added to it: a GPU would fuse a * b + c).
 * Atomics     Relaxed and wrapping; each returns the old value. On global memory atomic_{add,max,min,or,swap}_int,
 *             atomic_compare_swap_{int,long}(target, expected, value) and atomic_{add,max}_long; on shared memory
 *             shared_{add,max,min,or}_int. To read what another block wrote in the same launch: memory_fence() on both
 *             sides of an atomic, and coherent_load(type, pointer). */
#ifndef SALTUS_KERNEL_H
#define SALTUS_KERNEL_H

#ifdef __HIPCC_RTC__
#define TARGET_HIP 1
#else
#define TARGET_HIP 0
#endif

#if TARGET_HIP
#define TARGET_HOST 0
#define TARGET_CUDA 0
#define TARGET_OPENCL 0
#define TARGET_NVIDIA 0
#define NVIDIA_ARCH 0
#elif defined(__CUDACC_RTC__)
#define TARGET_HOST 0
#define TARGET_CUDA 1
#define TARGET_OPENCL 0
#define TARGET_NVIDIA 1
#define NVIDIA_ARCH __CUDA_ARCH__
#elif defined(SALTUS_OPENCL_NVIDIA) /* The OpenCL back end defines this, as NVIDIA_ARCH. */
#define TARGET_HOST 0
#define TARGET_CUDA 0
#define TARGET_OPENCL 1
#define TARGET_NVIDIA (SALTUS_OPENCL_NVIDIA > 0)
#define NVIDIA_ARCH SALTUS_OPENCL_NVIDIA
#else
#define TARGET_HOST 1
#define TARGET_CUDA 0
#define TARGET_OPENCL 0
#define TARGET_NVIDIA 0
#define NVIDIA_ARCH 0
#endif

/* The OpenCL back end defines this as the size of a sub-group, if it has any that serve as warps. */
#ifndef SALTUS_SUBGROUP
#define SALTUS_SUBGROUP 0
#endif
#if defined(SALTUS_BLOCK_WIDE_LANES) && defined(THREADS_MAY_BE_WARPS)
#undef SALTUS_SUBGROUP
#define SALTUS_SUBGROUP 1
#endif
#define NATIVE_LANES (TARGET_NVIDIA || TARGET_HIP || SALTUS_SUBGROUP > 0)
#if defined(SALTUS_BLOCK_WIDE_LANES) && !NATIVE_LANES
#define BLOCK_WIDE_LANES 1
#else
#define BLOCK_WIDE_LANES 0
#endif

#include "saltus/kernel/each.h"

#define IN(type, name) (SALTUS_IN, type, name)
#define OUT(type, name) (SALTUS_OUT, type, name)
#define VALUE(type, name) (SALTUS_VALUE, type, name)

/* A parameter is a triple; `SALTUS_DECLARE triple` declares it. */
#define SALTUS_DECLARE(role, type, name) role(type) name
#define SALTUS_IN(type) GLOBAL const type *SALTUS_RESTRICT
#define SALTUS_OUT(type) GLOBAL type *SALTUS_RESTRICT
#define SALTUS_VALUE(type) type
#define SALTUS_THEN_DECLARE(parameter) , SALTUS_DECLARE parameter
#define SALTUS_PARAMETERS(...) SALTUS_TAIL(~SALTUS_EACH(SALTUS_THEN_DECLARE, __VA_ARGS__))
#define SALTUS_TAIL(...) SALTUS_TAIL_EXPANDED(__VA_ARGS__)
#define SALTUS_TAIL_EXPANDED(head, ...) __VA_ARGS__

#define GLOBAL_THREAD (BLOCK * BLOCK_SIZE + THREAD)
#define LANE (THREAD & (LANE_COUNT - 1))
#define WARP ((int)((uint32_t)THREAD / LANE_COUNT))
#define GLOBAL_WARP (BLOCK * (int)((uint32_t)BLOCK_SIZE / LANE_COUNT) + WARP)

/* For a long function with no barrier, lane operation or thread index. PoCL copies all code after a barrier once for
 * each branch that leads to it, and puts barriers of its own in loops; keeping such code apart saves it minutes.
 * Intel's driver for CPUs gains too. */
#if TARGET_OPENCL && !defined(SALTUS_OPENCL_GPU)
#define FUNCTION_APART static __attribute__((noinline))
#else
#define FUNCTION_APART FUNCTION
#endif

/* Each is empty for the other targets. */
#include "saltus/kernel/cuda.h"
#include "saltus/kernel/host.h"
#include "saltus/kernel/opencl.h"
/* These build on the above. */
#include "saltus/kernel/gpu.h"
#include "saltus/kernel/lanes.h"

FUNCTION int min_int(int a, int b) {
  return a < b ? a : b;
}
FUNCTION int max_int(int a, int b) {
  return a > b ? a : b;
}

#endif
