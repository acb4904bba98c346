; Classes, signs, conditions on one float, and arithmetic in another type.
; check: opt -passes=instcombine
; refines: opt -passes=instcombine

; want 0: ret float 0x7FF0000000000000
define float @infinity_absorbs_numbers(float nofpclass(nan inf) %finite) {
  %fadd = fadd float %finite, 0x7FF0000000000000
  ret float %fadd
}

; want 1: fadd
define float @infinities_may_cancel(float nofpclass(nan) %number) {
  %fadd = fadd float %number, 0x7FF0000000000000
  ret float %fadd
}

; want 1: fmul nnan float %[xy], %[xy]
define float @excluded_arm_goes(float %x, float %y, i1 %chooses) {
  %select = select i1 %chooses, float 0x7FF8000000000000, float %x
  %fmul = fmul nnan float %select, %y
  ret float %fmul
}

; want 2: select
define float @allowed_arm_stays(float %x, float %y, i1 %chooses) {
  %select = select i1 %chooses, float 0x7FF8000000000000, float %x
  %fmul = fmul ninf float %select, %y
  ret float %fmul
}

; want 1: fneg float %x
define nofpclass(inf) float @returned_classes_choose(float %x, i1 %chooses) {
  %select = select i1 %chooses, float 0x7FF0000000000000, float %x
  %fneg = fneg float %select
  ret float %fneg
}

; want 1: select
define nofpclass(pinf) float @returned_classes_keep_the_other_sign(float %x, i1 %chooses) {
  %select = select i1 %chooses, float 0xFFF0000000000000, float %x
  ret float %select
}

; want 1: fabs
define nofpclass(nan ninf nnorm nsub nzero) float @returned_sign_is_known(float %x, float %y) {
  %copysign = call float @llvm.copysign.f32(float %x, float %y)
  ret float %copysign
}

; want 2: -3.0
define float @negation_sinks_to_a_constant(float %x, float %y) {
  %fmul = fmul float %x, 3.0
  %fmul.2 = fmul float %fmul, %y
  %fneg = fneg float %fmul.2
  ret float %fneg
}

; want 1: maximum.*%x, float -2.0
define float @negation_exchanges_extremes(float %x) {
  %fneg = fneg float %x
  %minimum = call float @llvm.minimum.f32(float %fneg, float 2.0)
  %fneg.2 = fneg float %minimum
  ret float %fneg.2
}

; want 3: fneg
define float @negation_stops_at_a_sum(float %x, float %y) {
  %fadd = fadd float %x, 3.0
  %fmul = fmul float %fadd, %y
  %fneg = fneg float %fmul
  ret float %fneg
}

; want 0: ret i1 true
define i1 @flag_decides_before_it_is_lost(float %x) {
  %fabs = call float @llvm.fabs.f32(float %x)
  %fcmp = fcmp nnan ord float %fabs, 1.0
  ret i1 %fcmp
}

; want 0: ret i1 false
define i1 @square_is_not_negative(float %x) {
  %fmul = fmul float %x, %x
  %fcmp = fcmp olt float %fmul, 0.0
  ret i1 %fcmp
}

; want 2: ret float %x
define float @assumed_order_gives_the_sign(float %x) {
  %fcmp = fcmp ogt float %x, 1.0
  call void @llvm.assume(i1 %fcmp)
  %fabs = call float @llvm.fabs.f32(float %x)
  ret float %fabs
}

; want 1: i32 612
define i1 @tests_of_classes_merge(float %x) {
  %fabs = call float @llvm.fabs.f32(float %x)
  %fcmp = fcmp oeq float %fabs, 0x7FF0000000000000
  %is = call i1 @llvm.is.fpclass.f32(float %x, i32 96)
  %or = or i1 %fcmp, %is
  ret i1 %or
}

; want 1: fcmp uno
define i1 @test_of_bits_is_a_compare(float %x) {
  %bitcast = bitcast float %x to i32
  %and = and i32 %bitcast, 2147483647
  %icmp = icmp ugt i32 %and, 2139095040
  ret i1 %icmp
}

; want 1: fcmp olt float %x, 3.0
define i1 @compare_passes_a_rounding(float %x) {
  %floor = call float @llvm.floor.f32(float %x)
  %fcmp = fcmp olt float %floor, 2.5
  ret i1 %fcmp
}

; want 1: icmp sgt i8 %byte, 2
define i1 @compare_passes_a_conversion(i8 %byte) {
  %sitofp = sitofp i8 %byte to float
  %fcmp = fcmp ogt float %sitofp, 2.5
  ret i1 %fcmp
}

; want 1: fcmp ogt float %x, 2.0
define i1 @compare_passes_a_clamp(float %x) {
  %fcmp = fcmp olt float %x, 1.0
  %select = select i1 %fcmp, float 1.0, float %x
  %fcmp.2 = fcmp ogt float %select, 2.0
  ret i1 %fcmp.2
}

; want 1: fcmp o
define i1 @clamp_makes_a_number_of_nan(float %x) {
  %fcmp = fcmp ult float %x, 3.0
  %select = select i1 %fcmp, float 1.0, float %x
  %fcmp.2 = fcmp nnan ogt float %select, 2.0
  ret i1 %fcmp.2
}

; want 2: smax
define float @bound_is_applied_to_the_integer(i8 %byte) {
  %icmp = icmp sgt i8 %byte, 9
  %sitofp = sitofp i8 %byte to float
  %select = select i1 %icmp, float %sitofp, float 9.0
  ret float %select
}

; want 3: add .*i8
define float @exact_sum_is_done_in_integers(i8 %byte) {
  %lshr = lshr i8 %byte, 1
  %uitofp = uitofp i8 %lshr to float
  %fadd = fadd float %uitofp, 3.0
  ret float %fadd
}

; want 1: sext i8
define i32 @exact_round_trip_goes(i8 %byte) {
  %sitofp = sitofp i8 %byte to float
  %fptosi = fptosi float %sitofp to i32
  ret i32 %fptosi
}

; want 2: sitofp
define i32 @rounded_round_trip_stays(i32 %count) {
  %sitofp = sitofp i32 %count to float
  %fptosi = fptosi float %sitofp to i32
  ret i32 %fptosi
}

; want 2: fabs.f32
define float @size_is_taken_narrow(float %x, float %y) {
  %fadd = fadd float %x, %y
  %fpext = fpext float %fadd to double
  %fabs = call double @llvm.fabs.f64(double %fpext)
  %fptrunc = fptrunc double %fabs to float
  ret float %fptrunc
}

declare double @llvm.fabs.f64(double)
declare float @llvm.copysign.f32(float, float)
declare float @llvm.fabs.f32(float)
declare float @llvm.floor.f32(float)
declare float @llvm.minimum.f32(float, float)
declare i1 @llvm.is.fpclass.f32(float, i32)

; want no: nsz
define { half, half } @shared_negation_keeps_one_zero(half %x, half %y) {
  %minus_x = fneg nsz half %x
  %minus_y = fneg half %y
  %least = call half @llvm.minnum.f16(half %minus_x, half %minus_y)
  %first = insertvalue { half, half } poison, half %least, 0
  %both = insertvalue { half, half } %first, half %minus_x, 1
  ret { half, half } %both
}

; want no: nsz
define { half, half } @negation_of_a_shared_negation_keeps_one_zero(half %x) {
  %minus = fneg nsz half %x
  %plus = fneg half %minus
  %first = insertvalue { half, half } poison, half %plus, 0
  %both = insertvalue { half, half } %first, half %minus, 1
  ret { half, half } %both
}

; want no: nsz
define { half, half } @skipped_select_keeps_one_zero(half %x, i1 %chooses) {
  %select = select nsz i1 %chooses, half 0xH7E00, half %x
  %minus = fneg nnan half %select
  %first = insertvalue { half, half } poison, half %minus, 0
  %both = insertvalue { half, half } %first, half %select, 1
  ret { half, half } %both
}
