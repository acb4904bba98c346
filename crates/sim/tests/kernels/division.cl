// Sweeps the exponents of a quotient's operands, with the denormal and overflowing quotients among them.
#include "prelude.h"

#define SINGLE(bits, exponent) AS(float, (uint)(bits) & 0x807fffff | ((uint)(exponent) & 255) << 23)
#define DOUBLE(bits, exponent) AS(double, (bits) & 0x800fffffffffffff | ((ulong)(exponent) & 2047) << 52)

TEST {
  for (uint step = 0; step < 24; step++) {
    third = third * 6364136223846793005 + 1442695040888963407 + id;
    uint random = third >> 40;
    EMIT_FLOAT(uint, SINGLE(first, id) / SINGLE(third >> 8, random));
    EMIT_FLOAT(uint, SINGLE(third >> 9, id) / SINGLE(second, id + 126 + step));
    EMIT_FLOAT(uint, SINGLE(third >> 7, id) / SINGLE(second, 252 + step % 6));
    EMIT_FLOAT(ulong, DOUBLE(first, id * 8) / DOUBLE(third, random));
    EMIT_FLOAT(ulong, DOUBLE(third, id * 4) / DOUBLE(second, id * 4 + 1021 + 2 * step + id % 9));
    EMIT_FLOAT(ulong, DOUBLE(third, id * 8) / DOUBLE(second, 2044 + step % 6));
    EMIT_FLOAT(uint, __builtin_sqrtf(SINGLE(third >> 8, id)));
    EMIT_FLOAT(ulong, __builtin_sqrt(DOUBLE(third, id * 8)));
  }
}
