/* What the GPUs' preludes share: constants and fast functions. Include saltus/kernel.h instead. */
#if defined(TARGET_HOST) && !TARGET_HOST

/* A CPU's driver widens each instruction to a whole sub-group, and would take many minutes over unrolled loops. */
#if TARGET_OPENCL && SALTUS_SUBGROUP > 0 && !defined(SALTUS_OPENCL_GPU)
#define UNROLL _Pragma("unroll 1")
#else
#define UNROLL _Pragma("unroll")
#endif
#define NO_UNROLL _Pragma("unroll 1")
#define PROGRAM(name, ...)
#define coherent_load(type, pointer) (*(GLOBAL const volatile type *)(pointer))

#define INT32_MAX 0x7fffffff
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 0xffffffffU
#define INT64_MAX 0x7fffffffffffffffL
#define INT64_MIN (-INT64_MAX - 1)

#if TARGET_CUDA
#define SALTUS_CHECK_CONSTANTS(type, fit) static_assert(fit, "the program's constants must have the size of " #type)
#else
#define SALTUS_CHECK_CONSTANTS(type, fit) typedef char constants_must_have_the_size_of_##type[(fit) ? 1 : -1]
#endif

#ifdef SALTUS_CONSTANT_WORDS
/* The words are literals, so that the compiler folds every field. */
#define CONSTANTS(type, name)                                          \
  SALTUS_CHECK_CONSTANTS(type, sizeof(type) == SALTUS_CONSTANT_BYTES); \
  const union {                                                        \
    uint32_t words[sizeof(type) / 4];                                  \
    type fields;                                                       \
  } saltus_constants_##name = {{SALTUS_CONSTANT_WORDS}};               \
  const type *const name = &saltus_constants_##name.fields
#else
#define CONSTANTS(type, name)                                                  \
  SALTUS_CHECK_CONSTANTS(type, sizeof(type) == SALTUS_CONSTANT_BYTES);         \
  const type saltus_constants_##name = *(GLOBAL const type *)saltus_constants; \
  const type *const name = &saltus_constants_##name
#endif

#if TARGET_NVIDIA

#define SALTUS_APPROXIMATE(name, instruction)                               \
  FUNCTION float name(float x) {                                            \
    float result;                                                           \
    __asm__(instruction ".approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x)); \
    return result;                                                          \
  }
SALTUS_APPROXIMATE(fast_rsqrt, "rsqrt")
SALTUS_APPROXIMATE(fast_exp2, "ex2")
SALTUS_APPROXIMATE(fast_reciprocal, "rcp")

#elif TARGET_HIP

#define fast_rsqrt __builtin_amdgcn_rsqf
#define fast_exp2 exp2f
#define fast_reciprocal __builtin_amdgcn_rcpf

#elif defined(SALTUS_OPENCL_GPU)

#define fast_rsqrt(x) native_rsqrt((float)(x))
#define fast_exp2(x) native_exp2((float)(x))
#define fast_reciprocal(x) native_recip((float)(x))

#else

FUNCTION float fast_rsqrt(float x) {
  return rsqrt(x);
}
FUNCTION float fast_exp2(float x) {
  return exp2(x);
}
FUNCTION float fast_reciprocal(float x) {
  return 1.0F / x;
}

#endif

#endif
