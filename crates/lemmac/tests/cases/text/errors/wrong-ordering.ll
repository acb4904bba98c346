; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  %y = load atomic i32, ptr %p release, align 4
  ret i32 %y
}
