; Flags come from arithmetic where they can, and are not set twice.
; check: llc -O2
target triple = "aarch64-unknown-linux-gnu"

declare void @first()
declare void @second(i64)

; want 3: adds\s+w
; want: cset\s+w0, vs
define i1 @signed_overflow(i32 %a, i32 %b, ptr %out) {
  %pair = call {i32, i1} @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  %sum = extractvalue {i32, i1} %pair, 0
  %overflows = extractvalue {i32, i1} %pair, 1
  store i32 %sum, ptr %out
  ret i1 %overflows
}

; want 2: subs
define i64 @clamped_difference(i64 %a, i64 %b) {
  %result = call i64 @llvm.usub.sat.i64(i64 %a, i64 %b)
  ret i64 %result
}

; want 2: ands
define i64 @mask_or_default(i64 %a, i64 %b, i64 %default) {
  %mask = and i64 %a, %b
  %is_empty = icmp eq i64 %mask, 0
  %result = select i1 %is_empty, i64 %default, i64 %mask
  ret i64 %result
}

; want 2: adc
define i128 @wide_sum(i128 %a, i128 %b) {
  %sum = add i128 %a, %b
  ret i128 %sum
}

; want 2: sbc
define i128 @wide_difference(i128 %a, i128 %b) {
  %difference = sub i128 %a, %b
  ret i128 %difference
}

; want 3: csinv
define i32 @one_compare(i64 %a, i64 %b) {
  %order = call i32 @llvm.scmp.i32.i64(i64 %a, i64 %b)
  ret i32 %order
}

; want 3: fccmp
define i32 @float_chain(double %a, double %b, double %c, i32 %yes, i32 %no) {
  %above = fcmp olt double %a, %b
  %below = fcmp ole double %b, %c
  %between = and i1 %above, %below
  %result = select i1 %between, i32 %yes, i32 %no
  ret i32 %result
}

; want 1: add
define i32 @extended_by_caller(i8 zeroext %a, i16 signext %b) {
  %left = zext i8 %a to i32
  %right = sext i16 %b to i32
  %sum = add i32 %left, %right
  ret i32 %sum
}

; want 2: movk
define i64 @mask_with_one_other_chunk() {
  ret i64 u0x0ff012340ff00ff0
}
