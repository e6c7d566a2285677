/* The formats of all methods. */
#pragma once

#include "formats/method_format.h"
#include "model/method_table.h"

/* In the order of Parameters.method_inputs. */
extern const MethodFormat *const METHOD_FORMATS[METHOD_INPUT_COUNT];

/* What a method keeps in entry `bit` of a checkpoint's state, or in an element of the modular simulator; or NULL. */
const StoredState *stored_state_at(int bit);
const StoredState *stored_state_in(const char *element);
