; run: all
; Trap: a field of an i64 is sign-extended to 32 bits only and then zero-extended; one 64-bit SBFX would fill
; the top half too. Right: the 12-bit field 0x9AB at bit 36 gives 0x00000000FFFFF9AB.
target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

@a1 = global i64 24095453725327651
@a2 = global i64 134896332832768
@a3 = global i64 171523813933133

define i64 @field(i64 %word) noinline {
  %down = lshr i64 %word, 36
  %up = shl i64 %down, 20
  %half = trunc i64 %up to i32
  %signed = ashr i32 %half, 20
  %r = zext i32 %signed to i64
  ret i64 %r
}

define i64 @byte_field(i64 %word) noinline {
  %down = lshr i64 %word, 40
  %byte = trunc i64 %down to i8
  %signed = sext i8 %byte to i32
  %r = zext i32 %signed to i64
  ret i64 %r
}

define i32 @main() {
  %a1 = load volatile i64, ptr @a1
  %got1 = call i64 @field(i64 %a1)
  %bad1 = icmp ne i64 %got1, 4294965675
  %status1 = select i1 %bad1, i32 1, i32 0
  %a2 = load volatile i64, ptr @a2
  %got2 = call i64 @field(i64 %a2)
  %bad2 = icmp ne i64 %got2, 1963
  %status2 = select i1 %bad2, i32 2, i32 %status1
  %a3 = load volatile i64, ptr @a3
  %got3 = call i64 @byte_field(i64 %a3)
  %bad3 = icmp ne i64 %got3, 4294967196
  %status3 = select i1 %bad3, i32 3, i32 %status2
  ret i32 %status3
}
