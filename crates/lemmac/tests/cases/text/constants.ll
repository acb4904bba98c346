; Each constant has one form, whatever its spelling.
; expect: opt
@ints = global { i1, i8, i8, i64, i128, i200, i16, i16 } { i1 1, i8 255, i8 -128, i64 18446744073709551615,
  i128 -170141183460469231731687303715884105728, i200 1000000000000000000000000000000000000000000, i16 u0xFF, i16 s0xFE }
@halves = global { half, half, bfloat } { half 1.5, half 0xH7C01, bfloat 0xR3F80 }
@floats = global [5 x float] [float 2.5e+2, float -0.0, float 0x3FB99999A0000000, float 0x7FF0000020000000,
  float 0x36A0000000000000]
@doubles = global [4 x double] [double 0.1, double 1.0e-300, double 0x400921FB54442D18, double 0xFFF0000000000000]
@wide = global { fp128, x86_fp80, ppc_fp128 } { fp128 0xL00000000000000013FFF000000000000,
  x86_fp80 0xK3FFF8000000000000000, ppc_fp128 0xM3FF00000000000000000000000000000 }
@string = global [6 x i8] c"a;\\\22}\00"
@bytes_as_list = global [2 x i8] [i8 104, i8 105]
@zeros = global [2 x i32] [i32 0, i32 0]
@not_all_numbers = global [2 x i32] [i32 1, i32 undef]
@empty = global [0 x i32] []
@packed = global <{ i8, ptr }> <{ i8 1, ptr null }>
@splat = global <2 x i64> <i64 3, i64 3>
@stated_splat = global <2x float> splat (float 1.0)
@lanes = global <3 x i8> <i8 1, i8 poison, i8 3>
@addresses = global <2 x ptr> splat (ptr @zeros)
@offset = global ptr getelementptr inbounds inrange(0, 4) (i8, ptr getelementptr ([2 x i32], ptr @zeros, i64 0, i64 1), i8 -6)
@from_null = global ptr getelementptr nuw (i32, ptr null, i64 2)
@distance = global i32 trunc (i64 sub nsw (i64 ptrtoint (ptr @zeros to i64), i64 ptrtoint (ptr @distance to i64)) to i32)
@elsewhere = global ptr addrspace(3) addrspacecast (ptr @zeros to ptr addrspace(3))
@labels = global [2 x ptr] [ptr blockaddress(@jump, %2), ptr blockaddress(@jump, %named)]

define ptr @jump(ptr) {
  indirectbr ptr %0, [label %named, label %2]
2:
  ret ptr blockaddress(@jump, %named)
named:
  ret ptr null
}

define ptr @after() {
  ret ptr blockaddress(@jump, %2)
}
