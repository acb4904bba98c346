; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  %y = zext i32 %x to i8
  ret i32 0
}
