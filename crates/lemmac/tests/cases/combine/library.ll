; check: opt -passes=instcombine

declare float @floorf(float)
declare double @sqrt(double)
declare i32 @fabs(i32)

; want: @llvm.floor.f32
define float @rounded(float %x) {
  %result = call float @floorf(float %x)
  ret float %result
}

; want: @llvm.sqrt.f64
define double @without_errno(double %x) {
  %result = call double @sqrt(double %x) memory(none)
  ret double %result
}

; want: @sqrt
define double @with_errno(double %x) {
  %result = call double @sqrt(double %x)
  ret double %result
}

; want: @fabs
define i32 @another_signature(i32 %x) {
  %result = call i32 @fabs(i32 %x)
  ret i32 %result
}
