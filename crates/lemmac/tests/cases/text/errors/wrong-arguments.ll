; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  %y = call i32 (ptr, ...) %p(i32 %x)
  ret i32 0
}
