; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  %1 = add i32 %x, 1
  %0 = add i32 %x, 2
  ret i32 0
}
