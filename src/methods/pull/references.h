/* The coordinates' references at the present time, as a program reads and sets them. */
#pragma once

#include "methods/module.h"

extern const ModuleSetting pull_references;
