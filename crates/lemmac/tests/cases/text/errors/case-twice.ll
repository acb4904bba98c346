; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) {
entry:
  switch i32 %x, label %a [ i32 7, label %a  i32 7, label %a ]
a:
  ret i32 0
}
