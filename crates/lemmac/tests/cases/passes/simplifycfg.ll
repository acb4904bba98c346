; check: opt -passes=function(simplifycfg<bonus-inst-threshold=1>)

declare void @first()
declare void @second()
declare void @quiet() nounwind
declare i32 @personality(...)

; want 1: call void @first
define void @constant_branch() {
  br i1 true, label %taken, label %cycle
taken:
  call void @first()
  br label %end
cycle:
  call void @second()
  br label %cycle
end:
  ret void
}

; want 2: select i1 %condition, i32 %more, i32 %x
define i32 @triangle(i1 %condition, i32 %x) {
entry:
  br i1 %condition, label %then, label %end
then:
  %more = add i32 %x, 1
  br label %end
end:
  %result = phi i32 [ %more, %then ], [ %x, %entry ]
  ret i32 %result
}

; want no: select
define i32 @division_stays_guarded(i1 %condition, i32 %x, i32 %y) {
entry:
  br i1 %condition, label %then, label %end
then:
  %quotient = udiv i32 %x, %y
  br label %end
end:
  %result = phi i32 [ %quotient, %then ], [ 0, %entry ]
  ret i32 %result
}

; want: add i32 %x, -48
; want 5: icmp ult i32 %\w+, 10
define void @range_check(i32 %x) {
  %from = icmp sge i32 %x, 48
  br i1 %from, label %upper, label %end
upper:
  %to = icmp sle i32 %x, 57
  br i1 %to, label %digit, label %end
digit:
  call void @first()
  br label %end
end:
  ret void
}

; want no: phi|switch
define void @switch_on_phi_of_constants(i1 %condition) {
  br i1 %condition, label %left, label %right
left:
  call void @first()
  br label %clean_up
right:
  call void @second()
  br label %clean_up
clean_up:
  %destination = phi i32 [ 1, %left ], [ 2, %right ]
  switch i32 %destination, label %never [ i32 1, label %more  i32 2, label %end ]
more:
  call void @second()
  br label %end
never:
  unreachable
end:
  ret void
}

; want: icmp eq i32 %x, 7
define void @one_case_left(i32 %x) {
  switch i32 %x, label %end [ i32 3, label %end  i32 7, label %seven ]
seven:
  call void @first()
  br label %end
end:
  ret void
}

; want: indirectbr ptr %target, \[label %empty, label %end\]
define void @indirect_edges_stay(ptr %target) {
  indirectbr ptr %target, [label %empty, label %end]
empty:
  br label %end
end:
  ret void
}

; want 1: call void @quiet
define void @invoke_that_cannot_unwind() personality ptr @personality {
  invoke void @quiet() to label %end unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
end:
  ret void
}
