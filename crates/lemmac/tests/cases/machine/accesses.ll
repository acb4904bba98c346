; check: llc -O2
target triple = "aarch64-unknown-linux-gnu"

; want 2: ldp
define i64 @load_pair(ptr %p) {
  %q = getelementptr i64, ptr %p, i64 1
  %high = load i64, ptr %q
  %low = load i64, ptr %p
  %difference = sub i64 %high, %low
  ret i64 %difference
}

; want 1: stp\s+w1, w2, \[x0\]
define void @store_pair(ptr %p, i32 %low, i32 %high) {
  %q = getelementptr i32, ptr %p, i64 1
  store i32 %high, ptr %q
  store i32 %low, ptr %p
  ret void
}

; want no: ldp
define i64 @store_between_loads(ptr %p, ptr %other) {
  %q = getelementptr i64, ptr %p, i64 1
  %low = load i64, ptr %p
  store i64 0, ptr %other
  %high = load i64, ptr %q
  %difference = sub i64 %high, %low
  ret i64 %difference
}

; want no: stp
define i64 @load_between_stores(ptr %p, ptr %other, i64 %value) {
  %q = getelementptr i64, ptr %p, i64 1
  store i64 %value, ptr %p
  %seen = load i64, ptr %other
  store i64 %value, ptr %q
  ret i64 %seen
}

; want no: stp
define void @volatile_stores(ptr %p, i64 %value) {
  %q = getelementptr i64, ptr %p, i64 1
  store volatile i64 %value, ptr %p
  store volatile i64 %value, ptr %q
  ret void
}

; want 3: ldrb\s+w\d+, \[x0\], #(0x)?1
define ptr @past_the_end(ptr %start) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr %p, i64 1
  %byte = load i8, ptr %p
  %is_end = icmp eq i8 %byte, 0
  br i1 %is_end, label %done, label %loop
done:
  ret ptr %next
}

; want 1: str\s+x1, \[x0, #-(0x)?8\]!
define ptr @push(ptr %top, i64 %value) {
  %new = getelementptr i64, ptr %top, i64 -1
  store i64 %value, ptr %new
  ret ptr %new
}

; A store of its own base cannot write the base back.
; want no: \], #
define ptr @store_base(ptr %p) {
  store ptr %p, ptr %p
  %next = getelementptr i64, ptr %p, i64 1
  ret ptr %next
}
