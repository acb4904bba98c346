; error: opt
define void @f() #0 {
  call void @later()
  ret
