; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  callbr void asm "", ""() to label %a []
a:
  ret i32 0
}
