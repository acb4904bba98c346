; run: all
; refines: opt -passes=instcombine
; refines: opt -O2
; Trap: (C << x) << K -> (C << K) << x never stops if x and K are both link-time constants that do not fold.
; Right: the optimizer finishes; shifted(1) = 5. The shifts, whose amounts are addresses, are never executed.
target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

@a1 = global i1 true

@left = global i8 0
@right = global i8 0

define i64 @shifted(i1 %skip) noinline {
entry:
  br i1 %skip, label %done, label %symbolic

symbolic:
  %once = shl i64 3, ptrtoint (ptr @left to i64)
  %twice = shl i64 %once, ptrtoint (ptr @right to i64)
  br label %done

done:
  %r = phi i64 [ 5, %entry ], [ %twice, %symbolic ]
  ret i64 %r
}

define i32 @main() {
  %a1 = load volatile i1, ptr @a1
  %got1 = call i64 @shifted(i1 %a1)
  %bad1 = icmp ne i64 %got1, 5
  %status1 = select i1 %bad1, i32 1, i32 0
  ret i32 %status1
}
