// LDS, barriers, atomics, and loads and stores of every size. No result depends on the order of the work-items.
#include "prelude.h"

#ifdef __AMDGPU__
#define ATOMIC(name, pointer, value) __scoped_atomic_##name(pointer, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#else
#define ATOMIC(name, pointer, value) __atomic_##name(pointer, value, __ATOMIC_RELAXED)
#endif
#define UPDATE(cells, signed_cells) \
  ATOMIC(fetch_add, &(cells)[0], first), ATOMIC(fetch_sub, &(cells)[1], second), ATOMIC(fetch_xor, &(cells)[2], third), \
  ATOMIC(fetch_or, &(cells)[3], first & second & 1ul << id % 50), ATOMIC(fetch_max, &(cells)[4], first >> 1), \
  ATOMIC(fetch_min, &(signed_cells)[5], second * 3), ATOMIC(fetch_max, &(signed_cells)[6], third * 5)
#define OWN(cell) (ATOMIC(exchange_n, cell, first), EMIT(ATOMIC(fetch_and, cell, second)), EMIT(ATOMIC(fetch_min, cell, third)), \
  EMIT(ATOMIC(fetch_nand, cell, first)), EMIT(ATOMIC(exchange_n, cell, 5)))
#define SIZES(bytes) \
  EMIT(((signed char *)(bytes))[at] + ((uchar *)(bytes))[at + 3] * 3 + ((short *)(bytes))[at] * 5 + ((ushort *)(bytes))[at + 2] * 7); \
  EMIT(AS(uint, ((VECTOR(short, 2)){((short *)(bytes))[at + 9], ((signed char *)(bytes))[at + 7]}))); \
  EMIT(AS(uint, ((VECTOR(short, 2)){((uchar *)(bytes))[at + 20], ((short *)(bytes))[at + 30]}))); \
  EMIT(((uint *)(bytes))[at] * 3 + ((uint *)(bytes))[at + 5] + ((uint *)(bytes))[at / 2] * 7 + ((uint *)(bytes))[at / 2 + 64]); \
  EMIT(((ulong *)(bytes))[at / 2] * 3 + ((ulong *)(bytes))[at / 2 + 9]); \
  { VECTOR(uint, 4) four = ((VECTOR(uint, 4) *)(bytes))[at / 4]; EMIT(four.x + 3 * four.y + 5 * four.z + 7 * four.w); }

TEST_WITH_LDS {
  local ulong table[128] __attribute__((aligned(16))), wide[8 + GROUP_SIZE];
  local uint narrow[8 + GROUP_SIZE];
  local float total;
  uint item = ITEM, id = GROUP * GROUP_SIZE + item, at = in[3 * id + 2] % 64;
  ulong first = in[3 * id], second = in[3 * id + 1], third = in[3 * id + 2];
  global ulong *results = out + id * RESULTS;

  table[item] = first, table[item + 64] = second;
  ((uchar *)table)[8 * item + at % 8] = third >> 16;
  ((ushort *)table)[4 * (item + 64) + at % 4] = third >> 16;
  wide[item % 8] = narrow[item % 8] = total = 0;
  BARRIER();
  SIZES(table)
  SIZES(in)
  SIZES(first & 1 ? (const ulong *)table : (const ulong *)in)
  ((global uchar *)results)[9] = first, ((global uchar *)results)[11] = first >> 16;
  ((global ushort *)results)[8] = second, ((global ushort *)results)[10] = second >> 16;
  for (uint word = 0; word < 3; word++) ((global uint *)results)[8 + word] = ((global const uint *)in)[at + word];
  UPDATE(narrow, (int *)narrow);
  UPDATE(wide, (long *)wide);
  UPDATE(common, (global int *)common);
  UPDATE((global ulong *)common + 8, (global long *)common + 8);
  ATOMIC(fetch_add, &total, (float)at);
  ATOMIC(fetch_add, (global float *)common + 40, (float)at);
  OWN(&narrow[8 + item]);
  OWN(&wide[8 + item]);
  OWN(&common[64 + id]);
  OWN(&results[0]);
  for (uint stride = GROUP_SIZE / 2; stride > 0; stride /= 2) {
    BARRIER();
    if (item < stride) table[item] += 3 * table[item + stride];
  }
  common[512 + id] = second;
  BARRIER();
  EMIT(table[0] + common[512 + (id ^ 37)]);
  EMIT(narrow[item % 8] + wide[item % 8] + (uint)total);
}
