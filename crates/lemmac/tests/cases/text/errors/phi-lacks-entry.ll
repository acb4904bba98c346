; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  %y = phi i32 [ 1, %a ]
  ret i32 %y
}
