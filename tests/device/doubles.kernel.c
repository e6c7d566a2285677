#include "device/doubles.h"

typedef struct Mixed {
  int count;
  double pair[2];
  float share;
} Mixed;

FUNCTION int halved(int n) {
  return 0.5 * n;
}

/* Each place where C converts by itself. No sum has a product in it, which a compiler might fuse. */
FUNCTION double conversions(double a, int small) {
  const double modest = fabs(a) < 1e6 ? a : 7.25;
  Mixed mixed = {(int)modest, {small, 0.1F}, (float)modest};
  double zeros[3] = {0};
  int at = 0;
  mixed.pair[at++] += mixed.share;
  mixed.share /= 0.3;
  mixed.count -= modest / 3;
  zeros[halved(3)] -= halved(modest);
  float4 v = make_float4(0, 1.5, 0, 0);
  v.x += mixed.pair[1];
  double left = 3;
  while (left) zeros[2] += at ? left -= 1 : at;
  const Mixed *const view = &mixed;
  return view->count + *view->pair + view->share + zeros[0] + zeros[1] + zeros[2] + v.x + v.y + sizeof(double);
}

#define STORE(result) *out++ = result;

KERNEL(double_results, VALUE(int, count), VALUE(double, one), IN(Operands, operands), OUT(double, results)) {
  if (GLOBAL_THREAD >= count) return;
  const Operands own = operands[GLOBAL_THREAD];
  const double a = own.a, b = own.b, x = own.x / one, y = own.y;
  const int64_t word = own.word;
  const int small = own.small;
  GLOBAL double *out = results + (int64_t)GLOBAL_THREAD * RESULT_COUNT;
  EXACT_RESULTS(STORE)
  CLOSE_RESULTS(STORE)
}

PROGRAM(doubles, double_results)
