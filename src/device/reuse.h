/* Memory that a device leaves to the next ones on its card when it is closed. A driver may wait for all work on a card
 * whenever it frees memory, so a simulation that ends would hold up those that go on. */
#pragma once

#include "device/objects.h"

/* Until it is closed. Only where memory's handle is its address, which any device on the card can use. */
void reuse_join(saltus_device *device);

/* Whether a device on the same card has joined, and is still open. */
bool reuse_is_under_way(const saltus_device *device);

/* Gives an object without a handle one that was left, of its kind and its `allocated_bytes`. The contents are old. */
bool reuse_take(Object *object);

/* Whether to make the object's handle again, since that failed with a `status` that says that memory is short. All that
 * was left has then been freed, and none is kept from now on. */
bool reuse_make_room(Object *object, saltus_status status);

/* Calls a back end's `create` for the object's handle, with `error` last. Memory that is kept does not make it fail. */
#define CREATE_WITH_ROOM(object, error, create, ...)                                                     \
  __extension__({                                                                                        \
    saltus_error first;                                                                                  \
    first.status = (create)(__VA_ARGS__, &first);                                                        \
    reuse_make_room(object, first.status) ? (create)(__VA_ARGS__, error) : error_pass_on(&first, error); \
  })

/* For a device that is being closed, and whose work is done. It leaves its memory to the others that have joined, up to
 * a limit. The last of them frees all that was left. */
void reuse_leave(saltus_device *device);
