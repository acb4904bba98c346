; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  %y = shufflevector <2 x i8> undef, <2 x i8> undef, <2 x i32> <i32 0, i32 4>
  ret i32 0
}
