; run: all
; refines: opt -passes=instcombine
; refines: opt -O2
; Trap: negating select(c, -x, x) by swapping its arms selects the `nsw` negation where it was unused, so
; the flag must go. Right: with c false and x = MIN the result is MIN, not poison, and hits_minimum is 1.
target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

@a1 = global i32 -2147483648
@b1 = global i1 false
@a2 = global i32 7
@b2 = global i1 true
@a3 = global i32 -2147483648
@b3 = global i1 false

define i32 @flipped(i32 %x, i1 %c) noinline {
  %minus = sub nsw i32 0, %x
  %picked = select i1 %c, i32 %minus, i32 %x
  %r = sub i32 0, %picked
  ret i32 %r
}

define i32 @hits_minimum(i32 %x, i1 %c) noinline {
  %minus = sub nsw i32 0, %x
  %picked = select i1 %c, i32 %minus, i32 %x
  %r = sub i32 0, %picked
  %wide = sext i32 %r to i64
  %hit = icmp eq i64 %wide, -2147483648
  %flag = zext i1 %hit to i32
  ret i32 %flag
}

define i32 @main() {
  %a1 = load volatile i32, ptr @a1
  %b1 = load volatile i1, ptr @b1
  %got1 = call i32 @flipped(i32 %a1, i1 %b1)
  %bad1 = icmp ne i32 %got1, -2147483648
  %status1 = select i1 %bad1, i32 1, i32 0
  %a2 = load volatile i32, ptr @a2
  %b2 = load volatile i1, ptr @b2
  %got2 = call i32 @flipped(i32 %a2, i1 %b2)
  %bad2 = icmp ne i32 %got2, 7
  %status2 = select i1 %bad2, i32 2, i32 %status1
  %a3 = load volatile i32, ptr @a3
  %b3 = load volatile i1, ptr @b3
  %got3 = call i32 @hits_minimum(i32 %a3, i1 %b3)
  %bad3 = icmp ne i32 %got3, 1
  %status3 = select i1 %bad3, i32 3, i32 %status2
  ret i32 %status3
}
