; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  %y = add i64 %x, 1
  ret i32 0
}
