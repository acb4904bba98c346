; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  %y = call i32 @llvm.smax.i32(i32 %x, i1 %c)
  ret i32 0
}
