; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  %y = add i32 %x, 1
  %y = add i32 %x, 2
  ret i32 %y
}
