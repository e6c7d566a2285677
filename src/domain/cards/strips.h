/* The order in which the box is cut, into regions and into their pieces. */
#pragma once

#include "pairlist/bin_table.h"

#define STRIPS 512 /* along each axis; borders lie between them */

/* A layer of bins is cut into strips along another axis, so that a border can pass through it. */
FUNCTION int strip_of(ListShape shape, Bin bin, int axis) {
  if (axis == 0) return (bin.x * STRIPS + bin.z * STRIPS / shape.bins_z) / shape.bins_x;
  if (axis == 1) return (bin.y * STRIPS + bin.x * STRIPS / shape.bins_x) / shape.bins_y;
  return (bin.z * STRIPS + bin.y * STRIPS / shape.bins_y) / shape.bins_z;
}
