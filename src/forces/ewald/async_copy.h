/* Copies from global to shared memory that run while the thread goes on. From NVIDIA's Ampere on they need no register,
 * so any number can be in flight; elsewhere they are plain copies. */
#ifndef SALTUS_FORCES_EWALD_ASYNC_COPY_H
#define SALTUS_FORCES_EWALD_ASYNC_COPY_H

#include "saltus/kernel.h"

#if TARGET_CUDA && __CUDA_ARCH__ >= 800
FUNCTION void start_copy(float *to, const float *from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;"
               :
               : "r"((uint32_t)__cvta_generic_to_shared(to)), "l"(__cvta_generic_to_global(from)));
}
FUNCTION void await_own_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
}
#else
FUNCTION void start_copy(SHARED float *to, GLOBAL const float *from) {
  *to = *from;
}
FUNCTION void await_own_copies(void) {}
#endif

/* The block copies an array of floats, or of structs of them. */
FUNCTION void start_block_copy(SHARED void *to, GLOBAL const void *from, int floats) {
  NO_UNROLL for (int i = THREAD; i < floats; i += BLOCK_SIZE) {
    start_copy((SHARED float *)to + i, (GLOBAL const float *)from + i);
  }
}

/* A barrier after which all the block's copies have arrived. */
FUNCTION void barrier_after_copies(void) {
  await_own_copies();
  barrier_block();
}

#endif
