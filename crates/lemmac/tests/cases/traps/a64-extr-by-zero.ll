; run: all
; Trap: two shifts joined by `or` are an EXTR only when neither amount is 0, and a funnel shift left by the
; width returns its first operand where EXTR #0 returns the second. Right: joined(0xF0, 0x0F, 0) = 0xFF.
target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

@a1 = global i64 240
@b1 = global i64 15
@c1 = global i64 0
@a2 = global i64 240
@b2 = global i64 -1
@c2 = global i64 4
@a3 = global i32 11
@b3 = global i32 22

define i64 @joined(i64 %high, i64 %low, i64 %n) noinline {
  %left = and i64 %n, 63
  %rest = sub i64 0, %n
  %right = and i64 %rest, 63
  %up = shl i64 %high, %left
  %down = lshr i64 %low, %right
  %r = or i64 %up, %down
  ret i64 %r
}

define i32 @whole_turn(i32 %high, i32 %low) noinline {
  %r = call i32 @llvm.fshl.i32(i32 %high, i32 %low, i32 32)
  ret i32 %r
}

declare i32 @llvm.fshl.i32(i32, i32, i32)

define i32 @main() {
  %a1 = load volatile i64, ptr @a1
  %b1 = load volatile i64, ptr @b1
  %c1 = load volatile i64, ptr @c1
  %got1 = call i64 @joined(i64 %a1, i64 %b1, i64 %c1)
  %bad1 = icmp ne i64 %got1, 255
  %status1 = select i1 %bad1, i32 1, i32 0
  %a2 = load volatile i64, ptr @a2
  %b2 = load volatile i64, ptr @b2
  %c2 = load volatile i64, ptr @c2
  %got2 = call i64 @joined(i64 %a2, i64 %b2, i64 %c2)
  %bad2 = icmp ne i64 %got2, 3855
  %status2 = select i1 %bad2, i32 2, i32 %status1
  %a3 = load volatile i32, ptr @a3
  %b3 = load volatile i32, ptr @b3
  %got3 = call i32 @whole_turn(i32 %a3, i32 %b3)
  %bad3 = icmp ne i32 %got3, 11
  %status3 = select i1 %bad3, i32 3, i32 %status2
  ret i32 %status3
}
