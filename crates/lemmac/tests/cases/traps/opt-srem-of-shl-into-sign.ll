; run: all
; refines: opt -passes=instcombine
; refines: opt -O2
; Trap: `shl nsw x, 15` on i16 multiplies by +32768, not by the constant -32768, so x cannot be factored
; out of the remainder with that constant. Right: for x = -1, -32768 srem -5 = -3 (the bad fold gives 3).
target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

@a1 = global i16 -1

define i16 @scaled_rem(i16 %x) noinline {
  %top = shl nsw i16 %x, 15
  %step = mul nsw i16 %x, 5
  %rem = srem i16 %top, %step
  ret i16 %rem
}

define i32 @main() {
  %a1 = load volatile i16, ptr @a1
  %got1 = call i16 @scaled_rem(i16 %a1)
  %bad1 = icmp ne i16 %got1, -3
  %status1 = select i1 %bad1, i32 1, i32 0
  ret i32 %status1
}
