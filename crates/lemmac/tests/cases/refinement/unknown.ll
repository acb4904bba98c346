; What is not decided names its cause.

; verdict: unknown: the source has 'load'
define i8 @src_load(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_load(ptr %p) {
  ret i8 0
}

; verdict: unknown: the target has a call of @effect
define void @src_call() {
  ret void
}
define void @tgt_call() {
  call void @effect()
  ret void
}

; verdict: unknown: the source has a loop
define void @src_loop() {
  br label %again
again:
  br label %again
}
define void @tgt_loop() {
  ret void
}

; verdict: unknown: the source has a pointer in its result
define ptr @src_provenance(ptr %p, ptr %q) {
  %same = icmp eq ptr %p, %q
  %r = select i1 %same, ptr %p, ptr %q
  ret ptr %r
}
define ptr @tgt_provenance(ptr %p, ptr %q) {
  ret ptr %q
}

; verdict: unknown: the source has an operand bundle
define i8 @src_bundle(i8 %x) {
  call void @llvm.assume(i1 true) [ "noundef"(i8 %x) ]
  %r = freeze i8 %x
  ret i8 %r
}
define i8 @tgt_bundle(i8 %x) {
  ret i8 %x
}

; verdict: unknown: the results differ only where the source may approximate
define half @src_approximation(half %x) {
  %r = fdiv arcp half %x, 3.0
  ret half %r
}
define half @tgt_approximation(half %x) {
  %r = fmul half %x, 0xH3555
  ret half %r
}

; verdict: unknown: the target adds a flag
define half @src_added_approximation(half %x) {
  %r = fdiv half %x, 3.0
  ret half %r
}
define half @tgt_added_approximation(half %x) {
  %r = fdiv arcp half %x, 3.0
  ret half %r
}

; verdict: unknown: the verdict may rest on where a global is
define i1 @src_global() {
  %r = icmp eq ptr @effect, null
  ret i1 %r
}
define i1 @tgt_global() {
  ret i1 false
}

declare void @effect()
