/* The prelude for OpenCL C 1.2. Include saltus/kernel.h instead. */
#if defined(TARGET_OPENCL) && TARGET_OPENCL

#ifndef SALTUS_SOFT_DOUBLES /* The back end then rewrites the program, with a struct in place of each double. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

typedef char int8_t;
typedef uchar uint8_t;
typedef short int16_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;

#ifndef NULL
#define NULL 0
#endif

#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define SHARED __local
#define SALTUS_RESTRICT restrict

#define THREAD ((int)get_local_id(0))
#define BLOCK_SIZE ((int)get_local_size(0))
#define BLOCK ((int)get_group_id(0))
#define GRID_SIZE ((int)get_num_groups(0))

#ifdef SALTUS_REQUIRE_SUBGROUP
#define SALTUS_ENTRY __kernel __attribute__((intel_reqd_sub_group_size(SALTUS_SUBGROUP))) void
#elif SALTUS_SUBGROUP > 0 && !defined(SALTUS_OPENCL_GPU) /* A CPU's driver compiles faster without vectors. */
#define SALTUS_ENTRY __kernel __attribute__((intel_vec_len_hint(1))) void
#else
#define SALTUS_ENTRY __kernel void
#endif

/* The hidden last argument holds the dynamic shared memory. Without native lanes, 8 bytes a thread for theirs come
 * first. */
#ifdef SALTUS_CONSTANT_WORDS
#define KERNEL(name, ...) SALTUS_ENTRY name(SALTUS_PARAMETERS(__VA_ARGS__), __local float4 *saltus_shared)
#else /* On a CPU, one more holds the constants. */
#define KERNEL(name, ...)                                                          \
  SALTUS_ENTRY name(SALTUS_PARAMETERS(__VA_ARGS__), __local float4 *saltus_shared, \
                    __global const void *saltus_constants)
#endif
#define KERNEL_BOUNDED(name, max_threads, min_blocks, ...) KERNEL(name, __VA_ARGS__)

#define SHARED_ARRAY(type, name, count) __local type name[count] __attribute__((aligned(16)))
#define DYNAMIC_SHARED(type, name) \
  __local type *const name = (__local type *)(saltus_shared + (NATIVE_LANES ? 0 : (BLOCK_SIZE + 1) / 2))

FUNCTION void barrier_block(void) {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
/* OpenCL 1.2's own fence promises nothing between blocks. */
FUNCTION void memory_fence(void) {
#ifdef SALTUS_NVIDIA_COMPILER /* It refuses Clang's fence, so this holds even without TARGET_NVIDIA. */
  __asm__ volatile("membar.gl;" ::: "memory");
#elif defined(__clang__) && defined(__ATOMIC_SEQ_CST)
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
#else
  mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}

FUNCTION float2 make_float2(float x, float y) {
  return (float2)(x, y);
}
FUNCTION float4 make_float4(float x, float y, float z, float w) {
  return (float4)(x, y, z, w);
}
FUNCTION int2 make_int2(int x, int y) {
  return (int2)(x, y);
}
FUNCTION int4 make_int4(int x, int y, int z, int w) {
  return (int4)(x, y, z, w);
}
FUNCTION uint2 make_uint2(uint x, uint y) {
  return (uint2)(x, y);
}
FUNCTION uint4 make_uint4(uint x, uint y, uint z, uint w) {
  return (uint4)(x, y, z, w);
}

#define sqrtf(x) sqrt((float)(x))
#define cbrtf(x) cbrt((float)(x))
#define fabsf(x) fabs((float)(x))
#define floorf(x) floor((float)(x))
#define ceilf(x) ceil((float)(x))
#define rintf(x) rint((float)(x))
#define roundf(x) round((float)(x))
#define truncf(x) trunc((float)(x))
#define sinf(x) sin((float)(x))
#define cosf(x) cos((float)(x))
#define tanf(x) tan((float)(x))
#define asinf(x) asin((float)(x))
#define acosf(x) acos((float)(x))
#define atanf(x) atan((float)(x))
#define sinhf(x) sinh((float)(x))
#define coshf(x) cosh((float)(x))
#define tanhf(x) tanh((float)(x))
#define expf(x) exp((float)(x))
#define exp2f(x) exp2((float)(x))
#define expm1f(x) expm1((float)(x))
#define logf(x) log((float)(x))
#define log2f(x) log2((float)(x))
#define log10f(x) log10((float)(x))
#define log1pf(x) log1p((float)(x))
#define erff(x) erf((float)(x))
#define erfcf(x) erfc((float)(x))
#define fminf(x, y) fmin((float)(x), (float)(y))
#define fmaxf(x, y) fmax((float)(x), (float)(y))
#define fmodf(x, y) fmod((float)(x), (float)(y))
#define powf(x, y) pow((float)(x), (float)(y))
#define atan2f(x, y) atan2((float)(x), (float)(y))
#define hypotf(x, y) hypot((float)(x), (float)(y))
#define copysignf(x, y) copysign((float)(x), (float)(y))
#define fmaf(x, y, z) fma((float)(x), (float)(y), (float)(z))
#define ldexpf(x, n) ldexp((float)(x), n)

FUNCTION float saturate(float x) {
  return fmin(fmax(x, 0.0F), 1.0F);
}
FUNCTION float unfused_product(float a, float b) {
  const volatile float product = a * b;
  return product;
}
FUNCTION int round_to_int(float x) {
  return convert_int_sat_rte(x);
}
FUNCTION int64_t round_to_long(float x) {
#if SALTUS_SUBGROUP > 16 /* Intel's driver for CPUs lacks the saturating conversion at these widths. */
  return x >= 0x1p63F ? LONG_MAX : convert_long(rint(fmax(x, -0x1p63F)));
#else
  return convert_long_sat_rte(x);
#endif
}
FUNCTION uint32_t float_bits(float x) {
  return as_uint(x);
}
FUNCTION float bits_float(uint32_t bits) {
  return as_float(bits);
}
#ifdef SALTUS_SOFT_DOUBLES
#define saltus_double_bits(x) ((int64_t)(x).bits)
#define saltus_bits_double f64_of_bits
#else
#define saltus_double_bits as_long
#define saltus_bits_double as_double
#endif
FUNCTION int popcount32(uint32_t word) {
  return (int)popcount(word);
}
FUNCTION int lowest_bit(uint32_t word) {
  return 31 - (int)clz(word & (0U - word));
}
FUNCTION uint32_t mul_hi32(uint32_t a, uint32_t b) {
  return mul_hi(a, b);
}

FUNCTION int atomic_add_int(GLOBAL int *target, int value) {
  return atomic_add(target, value);
}
FUNCTION int atomic_max_int(GLOBAL int *target, int value) {
  return atomic_max(target, value);
}
FUNCTION int atomic_min_int(GLOBAL int *target, int value) {
  return atomic_min(target, value);
}
FUNCTION int atomic_swap_int(GLOBAL int *target, int value) {
  return atomic_xchg(target, value);
}
FUNCTION int atomic_compare_swap_int(GLOBAL int *target, int expected, int value) {
  return atomic_cmpxchg(target, expected, value);
}
FUNCTION int atomic_or_int(GLOBAL int *target, int value) {
  return atomic_or(target, value);
}
FUNCTION int shared_add_int(SHARED int *target, int value) {
  return atomic_add(target, value);
}
FUNCTION int shared_max_int(SHARED int *target, int value) {
  return atomic_max(target, value);
}
FUNCTION int shared_min_int(SHARED int *target, int value) {
  return atomic_min(target, value);
}
FUNCTION int shared_or_int(SHARED int *target, int value) {
  return atomic_or(target, value);
}
FUNCTION int64_t atomic_add_long(GLOBAL int64_t *target, int64_t value) {
  return atom_add(target, value);
}
FUNCTION int64_t atomic_compare_swap_long(GLOBAL int64_t *target, int64_t expected, int64_t value) {
  return atom_cmpxchg(target, expected, value);
}
FUNCTION int64_t atomic_max_long(GLOBAL int64_t *target, int64_t value) {
  return atom_max(target, value);
}

#endif
