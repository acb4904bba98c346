; error: llc
define void @copy(ptr %to, ptr %from) {
  %all = load [100000 x i32], ptr %from
  store [100000 x i32] %all, ptr %to
  ret void
}
