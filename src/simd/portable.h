/* simd/simd.h for any processor, in the compiler's own vectors. */

#define SIMD_SET portable
#define SIMD_WIDTH 4
SIMD_TYPES

FUNCTION Floats simd_divide(Floats a, Floats b) {
  return a / b;
}
FUNCTION Floats simd_rsqrt(Floats a) {
  return 1 / (Floats){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}
FUNCTION Floats simd_max(Floats a, Floats b) {
  return (Floats)(((a > b) & (Ints)a) | (~(a > b) & (Ints)b));
}
FUNCTION Floats simd_join(const Quad *quads) {
  return quads[0];
}
FUNCTION void simd_split(Floats a, Quad *quads) {
  quads[0] = a;
}
FUNCTION Floats simd_zip_low(Floats a, Floats b) {
  return (Floats){a[0], b[0], a[1], b[1]};
}
FUNCTION Floats simd_zip_high(Floats a, Floats b) {
  return (Floats){a[2], b[2], a[3], b[3]};
}
FUNCTION Floats simd_halves_low(Floats a, Floats b) {
  return (Floats){a[0], a[1], b[0], b[1]};
}
FUNCTION Floats simd_halves_high(Floats a, Floats b) {
  return (Floats){a[2], a[3], b[2], b[3]};
}
FUNCTION int simd_store_chosen(uint16_t *to, Ints chosen, Ints values) {
  int count = 0;
  SIMD_UNROLL for (int lane = 0; lane < SIMD_WIDTH; lane++) {
    to[count] = (uint16_t)values[lane];
    count -= chosen[lane];
  }
  return count;
}
