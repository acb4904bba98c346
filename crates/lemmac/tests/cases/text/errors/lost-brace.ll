; error: opt
define void @f() {
  call void @g()
  ret void

define void @g() {
  ret void
}
