; Branches, phis and undefined behaviour.

; verdict: refuted: the target is undefined
define i8 @src_guarded_division(i8 noundef %x) {
entry:
  %zero = icmp eq i8 %x, 0
  br i1 %zero, label %join, label %divide
divide:
  %q = udiv i8 9, %x
  br label %join
join:
  %r = phi i8 [ 0, %entry ], [ %q, %divide ]
  ret i8 %r
}
define i8 @tgt_guarded_division(i8 noundef %x) {
  %zero = icmp eq i8 %x, 0
  %q = udiv i8 9, %x
  %r = select i1 %zero, i8 0, i8 %q
  ret i8 %r
}

; verdict: proved
define i32 @src_switch(i32 %x) {
entry:
  switch i32 %x, label %other [ i32 1, label %join i32 2, label %join i32 70000, label %rare ]
rare:
  unreachable
other:
  br label %join
join:
  %r = phi i32 [ 5, %entry ], [ 5, %entry ], [ %x, %other ]
  ret i32 %r
}
define i32 @tgt_switch(i32 %x) {
  %less = add i32 %x, -1
  %small = icmp ult i32 %less, 2
  %rare = icmp eq i32 %x, 70000
  %five = or i1 %small, %rare
  %r = select i1 %five, i32 5, i32 %x
  ret i32 %r
}

; verdict: refuted: the target is undefined
define i8 @src_branch_on_poison(i1 %c) {
  %r = select i1 %c, i8 1, i8 2
  ret i8 %r
}
define i8 @tgt_branch_on_poison(i1 %c) {
  br i1 %c, label %one, label %two
one:
  ret i8 1
two:
  ret i8 2
}

; verdict: refuted: the target gives
define i1 @src_one_value_in_billions(i32 %x) {
  %y = mul i32 %x, 1234567
  %r = icmp ne i32 %y, 7654321
  ret i1 %r
}
define i1 @tgt_one_value_in_billions(i32 %x) {
  ret i1 true
}

; verdict: proved
define i8 @src_assumption(i8 %x) {
  %small = icmp ult i8 %x, 16
  call void @llvm.assume(i1 %small)
  %r = and i8 %x, 15
  ret i8 %r
}
define i8 @tgt_assumption(i8 %x) {
  ret i8 %x
}

; verdict: proved
define i64 @src_wide_division(i64 %x) {
  %a = udiv i64 %x, 7
  %r = udiv i64 %a, 11
  ret i64 %r
}
define i64 @tgt_wide_division(i64 %x) {
  %r = udiv i64 %x, 77
  ret i64 %r
}
