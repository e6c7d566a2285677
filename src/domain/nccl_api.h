/* The part of NCCL 2.14 and later that Saltus uses, declared here so that building needs no NCCL. Names and numbers are
 * nccl.h's; a communicator and a stream are pointers. */
#pragma once

#include <stddef.h>

enum { NCCL_SUCCESS = 0, NCCL_IN_PROGRESS = 7, NCCL_UINT8 = 1, NCCL_CONFIG_VERSION = 21400 };
#define NCCL_CONFIG_MAGIC 0xcafebeefU

typedef struct NcclId {
  char bytes[128];
} NcclId;

/* Later versions add members, and take their defaults for a caller that names an earlier one. */
typedef struct NcclConfig {
  size_t size;
  unsigned magic, version;
  int blocking;
} NcclConfig;

#define NCCL_FUNCTIONS(X)                                                                             \
  X(int, GetUniqueId, NcclId *id)                                                                     \
  X(int, CommInitRankConfig, void **communicator, int count, NcclId id, int rank, NcclConfig *config) \
  X(int, CommGetAsyncError, void *communicator, int *state)                                           \
  X(int, CommAbort, void *communicator)                                                               \
  X(int, GroupStart, void)                                                                            \
  X(int, GroupEnd, void)                                                                              \
  X(int, Send, const void *from, size_t count, int type, int peer, void *communicator, void *stream)  \
  X(int, Recv, void *to, size_t count, int type, int peer, void *communicator, void *stream)          \
  X(const char *, GetErrorString, int code)

#define NCCL_POINTER(result, name, ...) result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses): a type */
typedef struct NcclApi {
  NCCL_FUNCTIONS(NCCL_POINTER)
} NcclApi;
