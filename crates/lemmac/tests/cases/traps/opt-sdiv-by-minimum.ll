; run: all
; refines: opt -passes=instcombine
; refines: opt -O2
; Trap: the minimum signed value has one bit set, but as a divisor it is negative, so the rule for
; positive powers of two gets the sign wrong. Right: MIN / MIN = 1, and any other x / MIN = 0.
target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

@a1 = global i16 -32768
@a2 = global i16 -32767
@a3 = global i32 -2147483648
@a4 = global i64 -9223372036854775808
@a5 = global i64 -9

define i16 @quot16(i16 %x) noinline {
  %q = sdiv i16 %x, -32768
  ret i16 %q
}

define i32 @exact32(i32 %x) noinline {
  %q = sdiv exact i32 %x, -2147483648
  ret i32 %q
}

define i64 @quot_plus_rem64(i64 %x) noinline {
  %q = sdiv i64 %x, -9223372036854775808
  %r = srem i64 %x, -9223372036854775808
  %sum = add i64 %q, %r
  ret i64 %sum
}

define i32 @main() {
  %a1 = load volatile i16, ptr @a1
  %got1 = call i16 @quot16(i16 %a1)
  %bad1 = icmp ne i16 %got1, 1
  %status1 = select i1 %bad1, i32 1, i32 0
  %a2 = load volatile i16, ptr @a2
  %got2 = call i16 @quot16(i16 %a2)
  %bad2 = icmp ne i16 %got2, 0
  %status2 = select i1 %bad2, i32 2, i32 %status1
  %a3 = load volatile i32, ptr @a3
  %got3 = call i32 @exact32(i32 %a3)
  %bad3 = icmp ne i32 %got3, 1
  %status3 = select i1 %bad3, i32 3, i32 %status2
  %a4 = load volatile i64, ptr @a4
  %got4 = call i64 @quot_plus_rem64(i64 %a4)
  %bad4 = icmp ne i64 %got4, 1
  %status4 = select i1 %bad4, i32 4, i32 %status3
  %a5 = load volatile i64, ptr @a5
  %got5 = call i64 @quot_plus_rem64(i64 %a5)
  %bad5 = icmp ne i64 %got5, -9
  %status5 = select i1 %bad5, i32 5, i32 %status4
  ret i32 %status5
}
