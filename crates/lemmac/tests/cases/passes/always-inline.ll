; At every level, only `alwaysinline` changes an `optnone` function.
; check: opt -O0
; check: opt -passes=default<O2>

define internal i32 @ordered(i32 %x) alwaysinline {
  %double = shl i32 %x, 1
  ret i32 %double
}

define i32 @small(i32 %x) {
  ret i32 %x
}

; want: alloca
; want: shl
; want: call i32 @small
define i32 @untouched(i32 %x) noinline optnone {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %value = load i32, ptr %slot
  %first = call i32 @ordered(i32 %value)
  %second = call i32 @small(i32 %first)
  ret i32 %second
}
