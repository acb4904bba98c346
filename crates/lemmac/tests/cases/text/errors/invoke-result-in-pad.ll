; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) personality ptr null {
entry:
  %y = invoke i32 %p() to label %a unwind label %b
a:
  ret i32 %y
b:
  %e = landingpad i8 cleanup
  ret i32 %y
}
