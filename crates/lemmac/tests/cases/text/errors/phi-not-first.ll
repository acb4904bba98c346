; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  br label %a
a:
  %y = add i32 %x, 1
  %z = phi i32 [ 1, %entry ]
  ret i32 %z
}
