; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  ret i32 %y
}
