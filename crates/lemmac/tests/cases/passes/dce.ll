; check: opt -passes=dce
; check: opt -passes=adce

declare i32 @pure() nounwind willreturn memory(read)
declare i32 @may_hang() nounwind memory(none)

; want no: phi|add
define void @cycle_of_phis(i1 %again) {
entry:
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %count, 1
  br i1 %again, label %loop, label %end
end:
  ret void
}

; want 2: call i32 @may_hang
; want: load volatile
define void @unused_results(ptr %address) {
  call i32 @pure()
  call i32 @may_hang()
  load i32, ptr %address
  load volatile i32, ptr %address
  ret void
}
