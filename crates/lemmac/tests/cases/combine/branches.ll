; Facts from branches, folded branches, and phis.
; check: opt -passes=gvn

declare void @effect()

; want no: call
; want: ret i32 %x$
define i32 @implied_range(i32 %x) {
  %small = icmp ult i32 %x, 10
  br i1 %small, label %inside, label %exit
inside:
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %never, label %exit
never:
  call void @effect()
  br label %exit
exit:
  %r = phi i32 [ %x, %0 ], [ %x, %inside ], [ 0, %never ]
  ret i32 %r
}

; want: ret i1 true$
; want: ret i1 %unsigned$
define i1 @implied_order(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  br i1 %less, label %then, label %else
then:
  %at_least = icmp sge i32 %y, %x
  ret i1 %at_least
else:
  %unsigned = icmp uge i32 %x, %y
  ret i1 %unsigned
}

; want: ret i32 8$
; want: ret i32 %after$
define i32 @case_is_known_only_on_its_own_edge(i32 %x) {
  switch i32 %x, label %shared [ i32 7, label %seven
                                 i32 9, label %shared ]
seven:
  %next = add i32 %x, 1
  ret i32 %next
shared:
  %after = add i32 %x, 1
  ret i32 %after
}

; want: store i1 %before
; want: ret i1 true$
define i1 @assumed_from_there_on(i32 %x, ptr %p) {
  %before = icmp sgt i32 %x, 0
  store i1 %before, ptr %p
  call void @effect()
  %large = icmp sgt i32 %x, 5
  call void @llvm.assume(i1 %large)
  %after = icmp sgt i32 %x, 1
  ret i1 %after
}

; want: ret i32 1$
define i32 @loop_cut_off(i1 %c) {
  br i1 false, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %next = add i32 %i, 1
  br i1 %c, label %loop, label %exit
exit:
  %r = phi i32 [ 1, %0 ], [ %next, %loop ]
  ret i32 %r
}

; want no: add
define i32 @cycle_with_two_entries_cut_off(i32 %x, i1 %c) {
  switch i32 0, label %exit [ i32 1, label %left
                              i32 2, label %right ]
left:
  %a = phi i32 [ %x, %0 ], [ %d, %right ]
  %b = add i32 %a, 1
  br i1 %c, label %right, label %exit
right:
  %e = phi i32 [ %x, %0 ], [ %b, %left ]
  %d = add i32 %e, 1
  br label %left
exit:
  %r = phi i32 [ 0, %0 ], [ %b, %left ]
  ret i32 %r
}

; `undef` may not become poison.
; want: phi i32
define i32 @undef_beside_a_value(i32 %x, i1 %c) {
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %r = phi i32 [ undef, %0 ], [ %x, %then ]
  ret i32 %r
}

; want: phi i1 \[ false, %0 \], \[ %d, %then \]
define i1 @compare_moves_into_the_phi(i1 %c, i1 %d) {
  br i1 %c, label %then, label %join
then:
  %wide = zext i1 %d to i32
  br label %join
join:
  %flag = phi i32 [ 0, %0 ], [ %wide, %then ]
  %set = icmp ne i32 %flag, 0
  ret i1 %set
}

; want: br i1 %c, label %rare, label %usual
define i32 @expect_and_negation(i1 %c) {
  %not = xor i1 %c, true
  %wide = zext i1 %not to i64
  %hinted = call i64 @llvm.expect.i64(i64 %wide, i64 1)
  %test = icmp ne i64 %hinted, 0
  br i1 %test, label %usual, label %rare
usual:
  ret i32 1
rare:
  ret i32 0
}
