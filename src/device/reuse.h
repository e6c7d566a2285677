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

/* For a device that is being closed, and whose work is done. It leaves its memory to the others that have joined, up to
 * a limit. The last of them frees all that was left. */
void reuse_leave(saltus_device *device);
