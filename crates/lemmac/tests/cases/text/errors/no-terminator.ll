; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  %y = add i32 %x, 1
b:
  ret i32 %y
}
