/* Applies a macro to each of 1 to 28 arguments. */
#ifndef SALTUS_KERNEL_EACH_H
#define SALTUS_KERNEL_EACH_H

#define SALTUS_EACH(f, ...) SALTUS_JOIN(SALTUS_EACH_, SALTUS_COUNT(__VA_ARGS__))(f, __VA_ARGS__)

#define SALTUS_JOIN(a, b) SALTUS_JOIN_EXPANDED(a, b)
#define SALTUS_JOIN_EXPANDED(a, b) a##b
#define SALTUS_COUNT(...)                                                                                             \
  SALTUS_PICK(__VA_ARGS__, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, \
              4, 3, 2, 1, 0)
#define SALTUS_PICK(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, a20, a21, \
                    a22, a23, a24, a25, a26, a27, a28, n, ...)                                                      \
  n
#define SALTUS_EACH_1(f, a) f(a)
#define SALTUS_EACH_2(f, a, ...) f(a) SALTUS_EACH_1(f, __VA_ARGS__)
#define SALTUS_EACH_3(f, a, ...) f(a) SALTUS_EACH_2(f, __VA_ARGS__)
#define SALTUS_EACH_4(f, a, ...) f(a) SALTUS_EACH_3(f, __VA_ARGS__)
#define SALTUS_EACH_5(f, a, ...) f(a) SALTUS_EACH_4(f, __VA_ARGS__)
#define SALTUS_EACH_6(f, a, ...) f(a) SALTUS_EACH_5(f, __VA_ARGS__)
#define SALTUS_EACH_7(f, a, ...) f(a) SALTUS_EACH_6(f, __VA_ARGS__)
#define SALTUS_EACH_8(f, a, ...) f(a) SALTUS_EACH_7(f, __VA_ARGS__)
#define SALTUS_EACH_9(f, a, ...) f(a) SALTUS_EACH_8(f, __VA_ARGS__)
#define SALTUS_EACH_10(f, a, ...) f(a) SALTUS_EACH_9(f, __VA_ARGS__)
#define SALTUS_EACH_11(f, a, ...) f(a) SALTUS_EACH_10(f, __VA_ARGS__)
#define SALTUS_EACH_12(f, a, ...) f(a) SALTUS_EACH_11(f, __VA_ARGS__)
#define SALTUS_EACH_13(f, a, ...) f(a) SALTUS_EACH_12(f, __VA_ARGS__)
#define SALTUS_EACH_14(f, a, ...) f(a) SALTUS_EACH_13(f, __VA_ARGS__)
#define SALTUS_EACH_15(f, a, ...) f(a) SALTUS_EACH_14(f, __VA_ARGS__)
#define SALTUS_EACH_16(f, a, ...) f(a) SALTUS_EACH_15(f, __VA_ARGS__)
#define SALTUS_EACH_17(f, a, ...) f(a) SALTUS_EACH_16(f, __VA_ARGS__)
#define SALTUS_EACH_18(f, a, ...) f(a) SALTUS_EACH_17(f, __VA_ARGS__)
#define SALTUS_EACH_19(f, a, ...) f(a) SALTUS_EACH_18(f, __VA_ARGS__)
#define SALTUS_EACH_20(f, a, ...) f(a) SALTUS_EACH_19(f, __VA_ARGS__)
#define SALTUS_EACH_21(f, a, ...) f(a) SALTUS_EACH_20(f, __VA_ARGS__)
#define SALTUS_EACH_22(f, a, ...) f(a) SALTUS_EACH_21(f, __VA_ARGS__)
#define SALTUS_EACH_23(f, a, ...) f(a) SALTUS_EACH_22(f, __VA_ARGS__)
#define SALTUS_EACH_24(f, a, ...) f(a) SALTUS_EACH_23(f, __VA_ARGS__)
#define SALTUS_EACH_25(f, a, ...) f(a) SALTUS_EACH_24(f, __VA_ARGS__)
#define SALTUS_EACH_26(f, a, ...) f(a) SALTUS_EACH_25(f, __VA_ARGS__)
#define SALTUS_EACH_27(f, a, ...) f(a) SALTUS_EACH_26(f, __VA_ARGS__)
#define SALTUS_EACH_28(f, a, ...) f(a) SALTUS_EACH_27(f, __VA_ARGS__)

#endif
