/* What a kernel can tell an NVIDIA GPU or its compiler, to gain speed. None changes a result. */
#pragma once

#include "saltus/kernel.h"

#define CACHE_LINE_BYTES 128

/* For a loop with lane operations. Emulated ones have barriers, and PoCL copies the code after a barrier for each way
 * that leads there: it would take many minutes over unrolled ones. */
#if NATIVE_LANES
#define UNROLL_IF_NATIVE UNROLL
#else
#define UNROLL_IF_NATIVE NO_UNROLL
#endif

/* Starts to bring the line with this address into the second-level cache. */
FUNCTION void prefetch_line(GLOBAL const void *address) {
#if TARGET_NVIDIA
  __asm__ volatile("prefetch.global.L2 [%0];" : : "l"((uint64_t)address));
#else
  (void)address;
#endif
}

/* The first lane's `value`, where the others' are no larger. The compiler then knows that the warp agrees on it, and
 * keeps the lanes together in branches that follow from it. */
FUNCTION int lane_agree(Lanes lanes, int value) {
#if NVIDIA_ARCH >= 800
  return lane_max_int(lanes, value);
#else
  return lane_shuffle_int(lanes, value, 0);
#endif
}

/* The compiler cannot see where this comes from, and so keeps it in registers and does not work it out anew. */
FUNCTION GLOBAL const void *opaque_address(GLOBAL const void *address) {
#if TARGET_CUDA
  __asm__ volatile("" : "+l"(address));
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

/* What is at `address` if it is `wanted`, or else `value`, without a branch. The compiler may move the load up to where
 * the address was made, so after a store that must come from opaque_address. */
FUNCTION uint32_t load_short_if(bool wanted, GLOBAL const uint16_t *address, uint32_t value) {
#if TARGET_CUDA
  __asm__("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p ld.global.u16 %0, [%2]; }"
          : "+r"(value)
          : "r"((int)wanted), "l"(address));
  return value;
#else
  return wanted ? *address : value;
#endif
}

/* In one instruction. */
FUNCTION float saturated_fma(float a, float b, float c) {
#if TARGET_NVIDIA
  __asm__("fma.rn.ftz.sat.f32 %0, %0, %1, %2;" : "+f"(a) : "f"(b), "f"(c));
  return a;
#else
  return saturate(a * b + c);
#endif
}

#define USUALLY(condition) __builtin_expect(condition, 1)

/* For one lane of a warp. The compiler would wrap an addition in a vote among the lanes. */
FUNCTION int shared_increment(SHARED int *counter) {
#if TARGET_CUDA
  return (int)atomicInc((unsigned *)counter, 0x7fffffffU);
#else
  return shared_add_int(counter, 1);
#endif
}
