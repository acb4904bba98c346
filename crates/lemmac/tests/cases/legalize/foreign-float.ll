; error: llc
define void @clear(ptr %to) {
  store x86_fp80 0xK00000000000000000000, ptr %to
  ret void
}
