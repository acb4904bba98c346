; error: llc
define <8 x i16> @mismatched(<4 x i32> %a) {
  %sum = call <8 x i16> @llvm.aarch64.neon.uhadd.v8i16(<4 x i32> %a)
  ret <8 x i16> %sum
}

declare <8 x i16> @llvm.aarch64.neon.uhadd.v8i16(<4 x i32>)
