; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  %r = call i32 @g()
  ret i32 %r
}
