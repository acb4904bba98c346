; check: llc -O2 -mattr=+v8.1a

; want 1: ldaddal\s+w1, w0, \[x0\]
define i32 @adds(ptr %cell, i32 %amount) {
  %old = atomicrmw add ptr %cell, i32 %amount seq_cst
  ret i32 %old
}

; want: swplb
define void @releases(ptr %cell, i8 %new) {
  %old = atomicrmw xchg ptr %cell, i8 %new release
  ret void
}

; want: casa\s
define void @acquires_on_failure(ptr %cell, i64 %expected, i64 %new) {
  %pair = cmpxchg ptr %cell, i64 %expected, i64 %new monotonic acquire
  ret void
}
