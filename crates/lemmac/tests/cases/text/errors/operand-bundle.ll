; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  call void %p() [ "deopt"() ]
  ret i32 0
}
