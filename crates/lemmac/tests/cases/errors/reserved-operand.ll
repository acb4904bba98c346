; error: llc
define void @scratch(i64 %x) {
  call void asm sideeffect "", "{x16}"(i64 %x)
  ret void
}
