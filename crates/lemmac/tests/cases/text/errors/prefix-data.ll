; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) prefix i32 1 {
entry:
  ret i32 0
}
