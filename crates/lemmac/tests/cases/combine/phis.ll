; Phis that stand for something simpler, and operations that move through them.
; check: opt -passes=instcombine
; refines: opt -passes=instcombine

; want: phi i8
; want: sub nsw i8 %.*, %z
; want no: nuw
define i8 @like_operations_sink_with_their_common_flags(i1 %c, i8 %x, i8 %y, i8 %z) {
entry:
  br i1 %c, label %left, label %right
left:
  %first = sub nuw nsw i8 %x, %z
  br label %join
right:
  %second = sub nsw i8 %y, %z
  br label %join
join:
  %either = phi i8 [ %first, %left ], [ %second, %right ]
  ret i8 %either
}

; want no: add
define i8 @sum_of_phis_with_a_zero_on_each_edge(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %first = phi i8 [ 0, %entry ], [ %x, %side ]
  %second = phi i8 [ %y, %entry ], [ 0, %side ]
  %sum = add i8 %first, %second
  ret i8 %sum
}

; want: sub i8
define i8 @zero_minuend_is_no_identity(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %first = phi i8 [ 0, %entry ], [ %x, %side ]
  %second = phi i8 [ %y, %entry ], [ 0, %side ]
  %difference = sub i8 %first, %second
  ret i8 %difference
}

; want: ret i1 %c
define i1 @phi_of_the_outcome(i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %taken = phi i1 [ false, %entry ], [ true, %side ]
  ret i1 %taken
}

; want: phi i1
define i1 @side_that_is_reached_both_ways(i1 %c, i1 %d) {
entry:
  br i1 %c, label %shared, label %other
other:
  br i1 %d, label %shared, label %join
shared:
  br label %join
join:
  %taken = phi i1 [ true, %shared ], [ false, %other ]
  ret i1 %taken
}
