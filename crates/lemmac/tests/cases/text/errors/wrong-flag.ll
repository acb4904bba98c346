; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  %y = xor nsw i32 %x, 1
  ret i32 0
}
