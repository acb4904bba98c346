; The functions of mathematics that are calls. `c/mathematics.c` runs them.
; check: opt -passes=instcombine

; want 0: ret float 1.0
define float @exponential_of_zero() {
  %exp = call float @llvm.exp.f32(float -0.0)
  ret float %exp
}

; want 0: ret float 0xFFF0000000000000
define float @logarithm_of_zero() {
  %log = call float @llvm.log.f32(float 0.0)
  ret float %log
}

; want 1: llvm.exp
define float @inexact_value_stays() {
  %exp = call float @llvm.exp.f32(float 1.0)
  ret float %exp
}

; want 0: ret i1 false
define i1 @exponential_is_not_negative(float %x) {
  %exp = call float @llvm.exp.f32(float %x)
  %fcmp = fcmp olt float %exp, 0.0
  ret i1 %fcmp
}

; want 1: llvm.cos.f32\(float %x
define float @cosine_is_even(float %x) {
  %fneg = fneg float %x
  %cos = call float @llvm.cos.f32(float %fneg)
  ret float %cos
}

; want 1: llvm.sin.f32\(float %x
define float @sine_is_odd(float %x) {
  %fneg = fneg float %x
  %sin = call float @llvm.sin.f32(float %fneg)
  %fneg.2 = fneg float %sin
  ret float %fneg.2
}

; want 1: fmul float %x, %x
define float @square_is_a_product(float %x) {
  %pow = call float @llvm.pow.f32(float %x, float 2.0)
  ret float %pow
}

; want 1: powi.*%x, i32 4
define float @even_power_ignores_the_sign(float %x) {
  %fneg = fneg float %x
  %powi = call float @llvm.powi.f32.i32(float %fneg, i32 4)
  ret float %powi
}

; want 2: fabs
define float @odd_power_keeps_the_sign(float %x) {
  %fabs = call float @llvm.fabs.f32(float %x)
  %powi = call float @llvm.powi.f32.i32(float %fabs, i32 3)
  ret float %powi
}

; want 1: fmul float %x, 8.0
define float @scaling_is_a_product(float %x) {
  %ldexp = call float @llvm.ldexp.f32.i32(float %x, i32 3)
  ret float %ldexp
}

; want 1: ldexp
define float @scaling_past_the_normals_stays(float %x) {
  %ldexp = call float @llvm.ldexp.f32.i32(float %x, i32 128)
  ret float %ldexp
}

; want 0: ret float -0.0
define float @scaled_zero(i32 %count) {
  %ldexp = call float @llvm.ldexp.f32.i32(float -0.0, i32 %count)
  ret float %ldexp
}

; want 1: canonicalize
define float @canonical_once(float %x) {
  %canonicalize = call float @llvm.canonicalize.f32(float %x)
  %canonicalize.2 = call float @llvm.canonicalize.f32(float %canonicalize)
  ret float %canonicalize.2
}

; want 1: fcmp olt float %x, %y
define i1 @compare_needs_no_canonical_form(float %x, float %y) {
  %canonicalize = call float @llvm.canonicalize.f32(float %x)
  %fcmp = fcmp olt float %canonicalize, %y
  ret i1 %fcmp
}

; want 0: ret float %x
define float @logarithm_undoes_exponential(float %x) {
  %exp2 = call float @llvm.exp2.f32(float %x)
  %log2 = call reassoc float @llvm.log2.f32(float %exp2)
  ret float %log2
}

; want 2: log2
define float @strict_logarithm_stays(float %x) {
  %exp2 = call float @llvm.exp2.f32(float %x)
  %log2 = call float @llvm.log2.f32(float %exp2)
  ret float %log2
}

; want 2: fadd reassoc float
define float @exponents_add(float %x, float %y) {
  %exp = call float @llvm.exp.f32(float %x)
  %exp.2 = call float @llvm.exp.f32(float %y)
  %fmul = fmul reassoc ninf float %exp, %exp.2
  ret float %fmul
}

; want 3: fmul
define float @strict_exponentials_stay(float %x, float %y) {
  %exp = call float @llvm.exp.f32(float %x)
  %exp.2 = call float @llvm.exp.f32(float %y)
  %fmul = fmul float %exp, %exp.2
  ret float %fmul
}

; want 2: fmul reassoc float %x, %y
define float @bases_multiply(float %x, float %y, float %z) {
  %pow = call float @llvm.pow.f32(float %x, float %z)
  %pow.2 = call float @llvm.pow.f32(float %y, float %z)
  %fmul = fmul reassoc float %pow, %pow.2
  ret float %fmul
}

; want 1: i32 4
define float @whole_exponent_grows(float %x) {
  %powi = call float @llvm.powi.f32.i32(float %x, i32 3)
  %fmul = fmul reassoc float %x, %powi
  ret float %fmul
}

; want 2: fmul
define float @whole_exponent_may_wrap(float %x, i32 %count) {
  %powi = call float @llvm.powi.f32.i32(float %x, i32 %count)
  %fmul = fmul reassoc float %x, %powi
  ret float %fmul
}

; want 2: llvm.exp.f32\(float %y
define float @quotient_negates_the_exponent(float %x, float %y) {
  %fneg = fneg float %y
  %exp = call float @llvm.exp.f32(float %fneg)
  %fdiv = fdiv reassoc arcp float %x, %exp
  ret float %fdiv
}

; want 1: llvm.floor.f32
define float @library_function_is_an_operation(float %x) {
  %fpext = fpext float %x to double
  %floor = call double @floor(double %fpext)
  %fptrunc = fptrunc double %floor to float
  ret float %fptrunc
}

; want 1: frem float %x, %y
define float @remainder_ignores_the_sign_of_its_divisor(float %x, float %y) {
  %fneg = fneg float %y
  %frem = frem float %x, %fneg
  ret float %frem
}

declare double @floor(double)
declare float @llvm.canonicalize.f32(float)
declare float @llvm.cos.f32(float)
declare float @llvm.exp.f32(float)
declare float @llvm.exp2.f32(float)
declare float @llvm.fabs.f32(float)
declare float @llvm.ldexp.f32.i32(float, i32)
declare float @llvm.log.f32(float)
declare float @llvm.log2.f32(float)
declare float @llvm.pow.f32(float, float)
declare float @llvm.powi.f32.i32(float, i32)
declare float @llvm.sin.f32(float)
