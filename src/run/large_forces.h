/* mdrun's -pforce. */
#pragma once

#include "run/run.h"

/* The REPORT_ bits that it needs of every step. */
int large_forces_needs(const Run *run);

/* A line on the console for each atom whose force is at least the limit. */
void large_forces_show(const Run *run, const Report *report);
