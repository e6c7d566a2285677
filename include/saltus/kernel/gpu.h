/* What the CUDA and OpenCL preludes share: constants, fast functions and lanes. Include saltus/kernel.h instead. */
#if defined(TARGET_HOST) && !TARGET_HOST

#define LANE_COUNT 32
#define UNROLL _Pragma("unroll")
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

typedef struct Lanes {
  int unused;
} Lanes;
#define LANES() saltus_lanes()
FUNCTION Lanes saltus_lanes(void) {
  const Lanes lanes = {0};
  return lanes;
}

#if TARGET_CUDA
FUNCTION int lane_shuffle_int(Lanes lanes, int value, int source) {
  return __shfl_sync(~0U, value, source);
}
FUNCTION int lane_xor_int(Lanes lanes, int value, int mask) {
  return __shfl_xor_sync(~0U, value, mask);
}
FUNCTION uint32_t lane_ballot(Lanes lanes, bool predicate) {
  return __ballot_sync(~0U, predicate);
}
FUNCTION void lane_sync(Lanes lanes) {
  __syncwarp();
}
#else
FUNCTION int lane_shuffle_int(Lanes lanes, int value, int source) {
  int result;
  __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(result) : "r"(value), "r"(source));
  return result;
}
FUNCTION int lane_xor_int(Lanes lanes, int value, int mask) {
  int result;
  __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(result) : "r"(value), "r"(mask));
  return result;
}
FUNCTION uint32_t lane_ballot(Lanes lanes, bool predicate) {
  uint32_t result;
  __asm__ volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }"
                   : "=r"(result)
                   : "r"((int)predicate));
  return result;
}
FUNCTION void lane_sync(Lanes lanes) {
  __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}
#endif

FUNCTION int64_t saltus_xor_long(Lanes lanes, int64_t value, int mask) {
  const uint32_t low = (uint32_t)lane_xor_int(lanes, (int)value, mask);
  const uint32_t high = (uint32_t)lane_xor_int(lanes, (int)(value >> 32), mask);
  return (int64_t)((uint64_t)high << 32 | low);
}
FUNCTION double saltus_xor_double(Lanes lanes, double value, int mask) {
  return saltus_bits_double(saltus_xor_long(lanes, saltus_double_bits(value), mask));
}

#define SALTUS_REDUCTION(name, type, exchange, combined) \
  FUNCTION type name(Lanes lanes, type a) {              \
    UNROLL for (int mask = 16; mask > 0; mask >>= 1) {   \
      const type b = exchange(lanes, a, mask);           \
      a = combined;                                      \
    }                                                    \
    return a;                                            \
  }

#else /* Lanes meet in shared memory, between barriers of the whole block. */

FUNCTION float fast_rsqrt(float x) {
  return rsqrt(x);
}
FUNCTION float fast_exp2(float x) {
  return exp2(x);
}
FUNCTION float fast_reciprocal(float x) {
  return 1.0F / x;
}

typedef SHARED int *Lanes;
#define LANES() ((Lanes)saltus_shared)

FUNCTION void lane_sync(Lanes lanes) {
  barrier_block();
}
FUNCTION int lane_shuffle_int(Lanes lanes, int value, int source) {
  lanes[THREAD] = value;
  barrier_block();
  const int result = lanes[THREAD - LANE + (source & 31)];
  barrier_block();
  return result;
}
FUNCTION int lane_xor_int(Lanes lanes, int value, int mask) {
  return lane_shuffle_int(lanes, value, LANE ^ mask);
}

/* The first lane adds in the order of NVIDIA's butterfly. Few barriers keep a CPU compiler quick. */
#define SALTUS_REDUCTION(name, type, exchange, combined)                  \
  static __attribute__((noinline)) void name##_tree(SHARED type *slots) { \
    for (int span = 16; span > 0; span >>= 1) {                           \
      for (int i = 0; i < span; i++) {                                    \
        const type a = slots[i], b = slots[i + span];                     \
        slots[i] = combined;                                              \
      }                                                                   \
    }                                                                     \
  }                                                                       \
  FUNCTION type name(Lanes lanes, type value) {                           \
    SHARED type *const slots = (SHARED type *)lanes;                      \
    slots[THREAD] = value;                                                \
    barrier_block();                                                      \
    if (LANE == 0) name##_tree(slots + THREAD);                           \
    barrier_block();                                                      \
    const type result = slots[THREAD - LANE];                             \
    barrier_block();                                                      \
    return result;                                                        \
  }
SALTUS_REDUCTION(saltus_lane_or, uint32_t, , a | b)
FUNCTION uint32_t lane_ballot(Lanes lanes, bool predicate) {
  return saltus_lane_or(lanes, (uint32_t)predicate << LANE);
}

#endif

FUNCTION float lane_shuffle_float(Lanes lanes, float value, int source) {
  return bits_float((uint32_t)lane_shuffle_int(lanes, (int)float_bits(value), source));
}
FUNCTION float lane_xor_float(Lanes lanes, float value, int mask) {
  return bits_float((uint32_t)lane_xor_int(lanes, (int)float_bits(value), mask));
}

#if NVIDIA_ARCH >= 800
#define SALTUS_REDUX(name, operation)                                                                 \
  FUNCTION int name(Lanes lanes, int value) {                                                         \
    int result;                                                                                       \
    __asm__ volatile("redux.sync." operation ".s32 %0, %1, 0xffffffff;" : "=r"(result) : "r"(value)); \
    return result;                                                                                    \
  }
SALTUS_REDUX(lane_sum_int, "add")
SALTUS_REDUX(lane_min_int, "min")
SALTUS_REDUX(lane_max_int, "max")
#else
SALTUS_REDUCTION(lane_sum_int, int, lane_xor_int, (int)((uint32_t)a + (uint32_t)b))
SALTUS_REDUCTION(lane_min_int, int, lane_xor_int, min(a, b))
SALTUS_REDUCTION(lane_max_int, int, lane_xor_int, max(a, b))
#endif
SALTUS_REDUCTION(lane_sum_long, int64_t, saltus_xor_long, (int64_t)((uint64_t)a + (uint64_t)b))
SALTUS_REDUCTION(lane_min_float, float, lane_xor_float, fminf(a, b))
SALTUS_REDUCTION(lane_max_float, float, lane_xor_float, fmaxf(a, b))
#if TARGET_CUDA
/* Unlike +, these never fuse with a product that made the input, which would give each lane its own rounding. */
SALTUS_REDUCTION(lane_sum_float, float, lane_xor_float, __fadd_rn(a, b))
SALTUS_REDUCTION(lane_sum_double, double, saltus_xor_double, __dadd_rn(a, b))
#elif TARGET_NVIDIA
FUNCTION float saltus_add_float(float a, float b) {
  __asm__("add.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
FUNCTION double saltus_add_double(double a, double b) {
  __asm__("add.rn.f64 %0, %0, %1;" : "+d"(a) : "d"(b));
  return a;
}
SALTUS_REDUCTION(lane_sum_float, float, lane_xor_float, saltus_add_float(a, b))
SALTUS_REDUCTION(lane_sum_double, double, saltus_xor_double, saltus_add_double(a, b))
#else
SALTUS_REDUCTION(lane_sum_float, float, , a + b)
SALTUS_REDUCTION(lane_sum_double, double, , a + b)
#endif

#endif
