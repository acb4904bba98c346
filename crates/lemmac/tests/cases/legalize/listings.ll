; What legalization and vector selection make of common shapes.
; check: llc -O2
target triple = "aarch64-unknown-linux-gnu"

; want 2: smulh
define i128 @signed_product(i64 %a, i64 %b, i64 %c, i64 %d) {
  %left = sext i64 %c to i128
  %right = sext i64 %d to i128
  %product = mul i128 %left, %right
  ret i128 %product
}

; want 3: sbcs
define i1 @wide_compare(i128 %a, i128 %b) {
  %less = icmp slt i128 %a, %b
  ret i1 %less
}

; want 2: extr
define i128 @wide_shift(i128 %a) {
  %shifted = lshr i128 %a, 5
  ret i128 %shifted
}

; want 3: ldr\s+s
define <4 x i16> @four_bytes(ptr %p) {
  %bytes = load <4 x i8>, ptr %p
  %wide = zext <4 x i8> %bytes to <4 x i16>
  ret <4 x i16> %wide
}

; want 1: uzp1
define <16 x i8> @narrow_two_parts(<16 x i16> %a) {
  %bytes = trunc <16 x i16> %a to <16 x i8>
  ret <16 x i8> %bytes
}

; want 2: bsl|bif|bit
define <4 x i32> @blend(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c, <4 x i32> %d) {
  %less = icmp ult <4 x i32> %a, %b
  %chosen = select <4 x i1> %less, <4 x i32> %c, <4 x i32> %d
  ret <4 x i32> %chosen
}

; want 1: umlal2
define <2 x i64> @accumulate(<2 x i64> %sum, <4 x i32> %a, <4 x i32> %b) {
  %left = shufflevector <4 x i32> %a, <4 x i32> poison, <2 x i32> <i32 2, i32 3>
  %right = shufflevector <4 x i32> %b, <4 x i32> poison, <2 x i32> <i32 2, i32 3>
  %product = call <2 x i64> @llvm.aarch64.neon.umull.v2i64(<2 x i32> %left, <2 x i32> %right)
  %total = add <2 x i64> %product, %sum
  ret <2 x i64> %total
}

; want 1: rev32
define <4 x i32> @swap_bytes(<4 x i32> %a) {
  %swapped = call <4 x i32> @llvm.bswap.v4i32(<4 x i32> %a)
  ret <4 x i32> %swapped
}

; want 3: addv
define i32 @sum(<8 x i32> %a) {
  %sum = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %a)
  ret i32 %sum
}

; want no: \bbr\b
; want: lsr
define i32 @bit_test(i32 %c) {
  switch i32 %c, label %no [i32 9, label %yes  i32 11, label %yes  i32 13, label %yes  i32 32, label %yes]
yes:
  %result = tail call i32 @sum(<8 x i32> zeroinitializer)
  ret i32 %result
no:
  ret i32 0
}

; want: sub\s+sp, sp, #10[0-9][0-9]$
define void @shared_slot() {
  %first = alloca [1024 x i8]
  %second = alloca [1000 x i8]
  call void @llvm.lifetime.start.p0(ptr %first)
  call void @use(ptr %first)
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @use(ptr %second)
  call void @llvm.lifetime.end.p0(ptr %second)
  ret void
}

declare void @use(ptr)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare <2 x i64> @llvm.aarch64.neon.umull.v2i64(<2 x i32>, <2 x i32>)
declare <4 x i32> @llvm.bswap.v4i32(<4 x i32>)
declare i32 @llvm.vector.reduce.add.v8i32(<8 x i32>)

; A frozen mask's undefined lane is still all ones or all zeros.
; want: sshr|cmlt
define <4 x i32> @frozen_mask(<4 x i32> %a, <4 x i32> %b) {
  %less = icmp ult <4 x i32> %a, %b
  %partial = shufflevector <4 x i1> %less, <4 x i1> poison, <4 x i32> <i32 1, i32 poison, i32 3, i32 0>
  %frozen = freeze <4 x i1> %partial
  %chosen = select <4 x i1> %frozen, <4 x i32> %a, <4 x i32> %b
  ret <4 x i32> %chosen
}
