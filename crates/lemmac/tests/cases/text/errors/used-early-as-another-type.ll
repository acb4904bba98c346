; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  br label %b
a:
  ret i32 %y
b:
  %y = add i64 1, 1
  br label %a
}
