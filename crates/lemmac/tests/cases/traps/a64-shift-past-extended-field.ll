; run: all
; Trap: a zero-extend and a right shift merge into UBFM only while the shift is inside the narrow type; past it
; the same encoding means a left shift. Right: every result is 0, except 0xC8 >> 7 = 1.
target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

@a1 = global i8 -56
@a2 = global i16 -1
@a3 = global i8 -56

define i64 @past_byte(i8 %x) noinline {
  %wide = zext i8 %x to i64
  %r = lshr i64 %wide, 8
  ret i64 %r
}

define i32 @past_half(i16 %x) noinline {
  %wide = zext i16 %x to i32
  %r = lshr i32 %wide, 16
  ret i32 %r
}

define i64 @last_bit(i8 %x) noinline {
  %wide = zext i8 %x to i64
  %r = lshr i64 %wide, 7
  ret i64 %r
}

define i32 @main() {
  %a1 = load volatile i8, ptr @a1
  %got1 = call i64 @past_byte(i8 %a1)
  %bad1 = icmp ne i64 %got1, 0
  %status1 = select i1 %bad1, i32 1, i32 0
  %a2 = load volatile i16, ptr @a2
  %got2 = call i32 @past_half(i16 %a2)
  %bad2 = icmp ne i32 %got2, 0
  %status2 = select i1 %bad2, i32 2, i32 %status1
  %a3 = load volatile i8, ptr @a3
  %got3 = call i64 @last_bit(i8 %a3)
  %bad3 = icmp ne i64 %got3, 1
  %status3 = select i1 %bad3, i32 3, i32 %status2
  ret i32 %status3
}
