; check: opt -passes=loop-unroll-full,simplifycfg

declare void @visit(i32)

; want 3: call void @visit\(i32 4\)
; want: ret i32 6
define i32 @three_trips() {
entry:
  br label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @visit(i32 %index)
  %next = add i32 %index, 2
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %end
end:
  ret i32 %next
}

; want: phi
define void @too_many_trips() {
entry:
  br label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @visit(i32 %index)
  %next = add i32 %index, 1
  %done = icmp eq i32 %next, 1000
  br i1 %done, label %end, label %loop
end:
  ret void
}
