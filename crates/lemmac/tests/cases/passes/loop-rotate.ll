; check: opt -passes=loop(loop-rotate),simplifycfg

declare void @visit(i32)

; want: icmp slt i32 0, %count
; want: icmp slt i32 %next, %count
; want no: br label
define i32 @test_moves_to_the_end(i32 %count) {
entry:
  br label %header
header:
  %index = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %index, %count
  br i1 %more, label %body, label %end
body:
  call void @visit(i32 %index)
  %next = add i32 %index, 1
  br label %header
end:
  ret i32 %index
}
