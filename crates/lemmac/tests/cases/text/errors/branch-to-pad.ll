; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) personality ptr null {
entry:
  br label %a
a:
  %e = landingpad i8 cleanup
  ret i32 0
}
