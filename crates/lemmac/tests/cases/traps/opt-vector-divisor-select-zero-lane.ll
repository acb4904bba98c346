; run: all
; refines: opt -passes=instcombine
; refines: opt -O2
; Trap: a divisor select with a zero lane in one arm cannot be replaced by its other arm when the condition
; is a vector: the other lanes still choose. Right: mask 1 divides 90 by 3, 5, 6, 9, and the sum is 73.
target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

@a1 = global i32 1
@a2 = global i32 5
@a3 = global i32 15

define i32 @sum_of_quotients(i32 %mask) noinline {
  %one = insertelement <4 x i32> poison, i32 %mask, i64 0
  %all = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
  %bits = and <4 x i32> %all, <i32 1, i32 2, i32 4, i32 8>
  %set = icmp ne <4 x i32> %bits, zeroinitializer
  %by = select <4 x i1> %set, <4 x i32> <i32 3, i32 2, i32 10, i32 45>, <4 x i32> <i32 0, i32 5, i32 6, i32 9>
  %q = udiv <4 x i32> <i32 90, i32 90, i32 90, i32 90>, %by
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %q)
  ret i32 %sum
}

declare i32 @llvm.vector.reduce.add.v4i32(<4 x i32>)

define i32 @main() {
  %a1 = load volatile i32, ptr @a1
  %got1 = call i32 @sum_of_quotients(i32 %a1)
  %bad1 = icmp ne i32 %got1, 73
  %status1 = select i1 %bad1, i32 1, i32 0
  %a2 = load volatile i32, ptr @a2
  %got2 = call i32 @sum_of_quotients(i32 %a2)
  %bad2 = icmp ne i32 %got2, 67
  %status2 = select i1 %bad2, i32 2, i32 %status1
  %a3 = load volatile i32, ptr @a3
  %got3 = call i32 @sum_of_quotients(i32 %a3)
  %bad3 = icmp ne i32 %got3, 86
  %status3 = select i1 %bad3, i32 3, i32 %status2
  ret i32 %status3
}
