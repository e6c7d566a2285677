/* Where a bin of the pair list's grid is kept. If the atoms could fill the grid, each bin has a slot, in order. In a
 * box that is mostly empty, only occupied bins have one, in a hash table with linear probing. That is at most half
 * full, and `names` has each slot's bin_name, or 0. Which slot a bin gets may then vary from run to run. */
#pragma once

#include "pairlist/layout.h"

#define NO_SLOT (-1)
#define BIN_AXIS_BITS 17 /* bins of under 1 nm in the largest box */

typedef struct Bin {
  int x, y, z;
} Bin;

/* For a shape that has its bins. */
FUNCTION int bin_table_bits(ListShape shape, int cluster_count) {
  int bits = 10;
  while (1 << (bits - 1) < cluster_count) bits++;
  return (int64_t)shape.bins_x * shape.bins_y * shape.bins_z > 1 << bits ? bits : 0;
}

FUNCTION int bin_name_count(ListShape shape) {
  return shape.table_bits > 0 ? 1 << shape.table_bits : 0;
}

FUNCTION int bin_slot_count(ListShape shape) {
  return shape.table_bits > 0 ? bin_name_count(shape) : shape.bins_x * shape.bins_y * shape.bins_z;
}

/* Never 0. */
FUNCTION int64_t bin_name(Bin bin) {
  return (((int64_t)(bin.z + 1) << BIN_AXIS_BITS | bin.y) << BIN_AXIS_BITS) | bin.x;
}

FUNCTION int bin_index(ListShape shape, Bin bin) {
  return (bin.z * shape.bins_y + bin.y) * shape.bins_x + bin.x;
}

/* Fibonacci hashing, and then the slots that follow. */
FUNCTION int bin_probe(int bits, int64_t name, int attempt) {
  return ((int)((uint64_t)name * 0x9E3779B97F4A7C15U >> (64 - bits)) + attempt) & ((1 << bits) - 1);
}

/* The bin's slot, which it is given if it has none. Many threads may call this at once. */
FUNCTION int bin_claim(ListShape shape, GLOBAL int64_t *names, Bin bin) {
  if (shape.table_bits == 0) return bin_index(shape, bin);
  const int64_t name = bin_name(bin);
  for (int attempt = 0;; attempt++) {
    const int slot = bin_probe(shape.table_bits, name, attempt);
    const int64_t there = atomic_compare_swap_long(names + slot, 0, name);
    if (there == 0 || there == name) return slot;
  }
}

FUNCTION int bin_find(ListShape shape, GLOBAL const int64_t *names, Bin bin) {
  if (shape.table_bits == 0) return bin_index(shape, bin);
  const int64_t name = bin_name(bin);
  for (int attempt = 0;; attempt++) {
    const int slot = bin_probe(shape.table_bits, name, attempt);
    if (names[slot] == name) return slot;
    if (names[slot] == 0) return NO_SLOT;
  }
}

FUNCTION Bin bin_in_slot(ListShape shape, GLOBAL const int64_t *names, int slot) {
  if (shape.table_bits == 0) {
    const Bin in_order = {slot % shape.bins_x, slot / shape.bins_x % shape.bins_y, slot / shape.bins_x / shape.bins_y};
    return in_order;
  }
  const int64_t name = names[slot];
  const int axis = (1 << BIN_AXIS_BITS) - 1;
  const Bin named = {(int)(name & axis), (int)(name >> BIN_AXIS_BITS & axis), (int)(name >> 2 * BIN_AXIS_BITS) - 1};
  return named;
}
