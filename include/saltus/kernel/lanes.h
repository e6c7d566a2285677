/* The lane operations of GPUs. Include saltus/kernel.h instead. */
#if defined(TARGET_HOST) && !TARGET_HOST

#if TARGET_OPENCL && SALTUS_SUBGROUP > 0 && SALTUS_SUBGROUP < 32
#define LANE_COUNT SALTUS_SUBGROUP
#else
#define LANE_COUNT 32
#endif

#if NATIVE_LANES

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
#elif TARGET_NVIDIA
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
#else
/* A sub-group or wavefront of 64 holds two warps. OpenCL and HIP let either make these calls without the other. */
#if TARGET_HIP
#define SALTUS_PLACE ((int)__lane_id())
#define saltus_shuffle(value, place) __shfl(value, place)
#define saltus_ballot(predicate) ((uint64_t)__ballot(predicate))
#elif SALTUS_SUBGROUP == 1
#define SALTUS_PLACE 0
#define saltus_shuffle(value, place) (value)
#define saltus_ballot(predicate) ((uint64_t)(predicate))
#else
#define SALTUS_PLACE ((int)get_sub_group_local_id())
#define saltus_shuffle(value, place) sub_group_shuffle(value, (uint32_t)(place))
#define saltus_ballot(predicate) as_ulong(sub_group_ballot(predicate).xy)
#endif

FUNCTION int lane_shuffle_int(Lanes lanes, int value, int source) {
  return saltus_shuffle(value, (SALTUS_PLACE & -LANE_COUNT) | (source & (LANE_COUNT - 1)));
}
FUNCTION int lane_xor_int(Lanes lanes, int value, int mask) {
  return saltus_shuffle(value, SALTUS_PLACE ^ mask);
}
FUNCTION uint32_t lane_ballot(Lanes lanes, bool predicate) {
  return (uint32_t)(saltus_ballot(predicate) >> (SALTUS_PLACE & -LANE_COUNT)) & UINT32_MAX >> (32 - LANE_COUNT);
}
FUNCTION void lane_sync(Lanes lanes) {
#if TARGET_HIP
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
#elif SALTUS_SUBGROUP == LANE_COUNT && LANE_COUNT > 1
  sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#else /* That would need both warps. The lanes of one move together. */
  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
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

#define SALTUS_REDUCTION(name, type, exchange, combined)           \
  FUNCTION type name(Lanes lanes, type a) {                        \
    UNROLL for (int mask = LANE_COUNT / 2; mask > 0; mask >>= 1) { \
      const type b = exchange(lanes, a, mask);                     \
      a = combined;                                                \
    }                                                              \
    return a;                                                      \
  }

#else /* Lanes meet in shared memory, between barriers of the whole block. */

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

/* The sums of `value` over the lanes before this one, and over all. */
FUNCTION int2 saltus_lane_scan(Lanes lanes, int value) {
  lanes[THREAD] = value;
  barrier_block();
  SHARED const int4 *fours = (SHARED const int4 *)(lanes + THREAD - LANE);
  int2 sums = make_int2(0, 0);
  UNROLL for (int i = 0; i < LANE_COUNT / 4; i++) {
    const int4 four = fours[i];
    sums.x = i == LANE / 4 ? sums.y : sums.x;
    sums.y += four.x + four.y + four.z + four.w;
  }
  const int4 own = fours[LANE / 4];
  sums.x += (LANE % 4 > 0 ? own.x : 0) + (LANE % 4 > 1 ? own.y : 0) + (LANE % 4 > 2 ? own.z : 0);
  barrier_block();
  return sums;
}

/* The first lane adds in the order of NVIDIA's butterfly. Few barriers keep a CPU compiler quick. */
#define SALTUS_REDUCTION(name, type, exchange, combined)                        \
  FUNCTION_APART void name##_tree(SHARED type *slots) {                         \
    type values[LANE_COUNT];                                                    \
    UNROLL for (int i = 0; i < LANE_COUNT; i++) values[i] = slots[i];           \
    UNROLL for (int i = LANE_COUNT - 1; i > 0; i--) {                           \
      const int span = i >= 16 ? 16 : i >= 8 ? 8 : i >= 4 ? 4 : i >= 2 ? 2 : 1; \
      const type a = values[i - span], b = values[i];                           \
      values[i - span] = combined;                                              \
    }                                                                           \
    slots[0] = values[0];                                                       \
  }                                                                             \
  FUNCTION type name(Lanes lanes, type value) {                                 \
    SHARED type *const slots = (SHARED type *)lanes;                            \
    slots[THREAD] = value;                                                      \
    barrier_block();                                                            \
    if (LANE == 0) name##_tree(slots + THREAD);                                 \
    barrier_block();                                                            \
    const type result = slots[THREAD - LANE];                                   \
    barrier_block();                                                            \
    return result;                                                              \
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
/* In three pieces, the lower two so short that their sums cannot wrap. */
FUNCTION int64_t lane_sum_long(Lanes lanes, int64_t value) {
  const uint64_t low = (uint32_t)lane_sum_int(lanes, (int)(value & 0xFFFF));
  const uint64_t middle = (uint32_t)lane_sum_int(lanes, (int)(value >> 16 & 0xFFFF));
  const uint64_t high = (uint32_t)lane_sum_int(lanes, (int)(value >> 32));
  return (int64_t)(low + (middle << 16) + (high << 32));
}
#else
SALTUS_REDUCTION(lane_sum_int, int, lane_xor_int, (int)((uint32_t)a + (uint32_t)b))
SALTUS_REDUCTION(lane_min_int, int, lane_xor_int, min(a, b))
SALTUS_REDUCTION(lane_max_int, int, lane_xor_int, max(a, b))
SALTUS_REDUCTION(lane_sum_long, int64_t, saltus_xor_long, (int64_t)((uint64_t)a + (uint64_t)b))
#endif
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
#ifdef SALTUS_SOFT_DOUBLES
  a += b;
#else
  __asm__("add.rn.f64 %0, %0, %1;" : "+d"(a) : "d"(b));
#endif
  return a;
}
SALTUS_REDUCTION(lane_sum_float, float, lane_xor_float, saltus_add_float(a, b))
SALTUS_REDUCTION(lane_sum_double, double, saltus_xor_double, saltus_add_double(a, b))
#elif NATIVE_LANES
/* The first addition may be fused with a product that made the input, so all take the first lane's result. */
SALTUS_REDUCTION(saltus_sum_float, float, lane_xor_float, a + b)
SALTUS_REDUCTION(saltus_sum_double, double, saltus_xor_double, a + b)
FUNCTION float lane_sum_float(Lanes lanes, float value) {
  return lane_xor_float(lanes, saltus_sum_float(lanes, value), LANE);
}
FUNCTION double lane_sum_double(Lanes lanes, double value) {
  return saltus_xor_double(lanes, saltus_sum_double(lanes, value), LANE);
}
#else
SALTUS_REDUCTION(lane_sum_float, float, , a + b)
SALTUS_REDUCTION(lane_sum_double, double, , a + b)
#endif

#endif
