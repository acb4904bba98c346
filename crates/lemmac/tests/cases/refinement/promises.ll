; Attributes and metadata.

; verdict: proved
define i8 @src_range(i8 range(i8 -4, 4) %x) {
  %up = shl i8 %x, 5
  %r = ashr i8 %up, 5
  ret i8 %r
}
define i8 @tgt_range(i8 range(i8 -4, 4) %x) {
  ret i8 %x
}

; verdict: refuted: the target is undefined
define i8 @src_added_noundef(i8 %x) {
  ret i8 %x
}
define i8 @tgt_added_noundef(i8 noundef %x) {
  ret i8 %x
}

; verdict: refuted: the target gives
define i8 @src_range_on_a_call(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}
define i8 @tgt_range_on_a_call(i8 %x) {
  %r = call range(i8 0, 8) i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}

; verdict: refuted: the target gives
define i8 @src_range_in_metadata(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}
define i8 @tgt_range_in_metadata(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x), !range !{i8 0, i8 8}
  ret i8 %r
}

; verdict: proved
define i1 @src_no_nan(float nofpclass(nan) %x) {
  %r = fcmp oeq float %x, %x
  ret i1 %r
}
define i1 @tgt_no_nan(float nofpclass(nan) %x) {
  ret i1 true
}

; verdict: proved
define i1 @src_nonnull(ptr nonnull %p) {
  %r = icmp eq ptr %p, null
  ret i1 %r
}
define i1 @tgt_nonnull(ptr nonnull %p) {
  ret i1 false
}

; verdict: refuted: the target gives
define float @src_sign_of_zero(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}
define float @tgt_sign_of_zero(float %x) {
  ret float %x
}

; verdict: proved
define float @src_no_signed_zeros(float %x) {
  %r = fadd nsz float %x, 0.0
  ret float %r
}
define float @tgt_no_signed_zeros(float %x) {
  ret float %x
}

; verdict: proved
define { i8, i1 } @src_overflow_pair(i8 %x) {
  %r = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 0)
  ret { i8, i1 } %r
}
define { i8, i1 } @tgt_overflow_pair(i8 %x) {
  %r = insertvalue { i8, i1 } zeroinitializer, i8 %x, 0
  ret { i8, i1 } %r
}
