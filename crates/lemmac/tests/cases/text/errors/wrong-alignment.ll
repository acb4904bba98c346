; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  %y = load i32, ptr %p, align 3
  ret i32 %y
}
