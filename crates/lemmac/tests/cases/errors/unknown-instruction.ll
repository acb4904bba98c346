; error: llc
define void @barrier() {
  call void asm sideeffect "nop\0A\09tlbi   vmalle1", ""()
  ret void
}
