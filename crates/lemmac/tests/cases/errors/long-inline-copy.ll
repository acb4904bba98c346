; error: llc
; It promises to call nothing, so it must not become a call of memcpy.
define void @f(ptr %to, ptr %from, i64 %length) {
  call void @llvm.memcpy.inline.p0.p0.i64(ptr %to, ptr %from, i64 %length, i1 false)
  ret void
}
