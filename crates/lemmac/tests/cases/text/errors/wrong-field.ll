; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  %y = getelementptr { i8 }, ptr %p, i64 0, i32 1
  ret i32 0
}
