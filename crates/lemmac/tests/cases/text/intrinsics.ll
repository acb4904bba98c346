; Intrinsics need no declarations and no right suffixes: both are made anew.
; expect: opt
declare i32 @llvm.smax.i32(i32, i32)
declare i8 @llvm.ctpop.i8(i8)

define float @opcodes(i32 %x, <4 x float> %v, ptr %p, ptr addrspace(1) %q) {
  %slot = alloca i64, align 8
  call void @llvm.lifetime.start.p0(ptr %slot)
  %a = tail call i32 @llvm.smax.i32(i32 %x, i32 0)
  %b = call { i32, i1 } @llvm.umul.with.overflow(i32 %a, i32 %x)
  %c = call i8 @llvm.scmp.i8.i32(i32 %a, i32 %x)
  %d = call i32 @llvm.expect.with.probability.i32(i32 %x, i32 1, double 0.5)
  %e = call i1 @llvm.is.constant({ i32, i1 } %b)
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8) ]
  call void @llvm.memcpy.p0.p1.i32(ptr align 8 %p, ptr addrspace(1) align 2 %q, i32 %x, i1 true)
  call void @llvm.memset.p0.i64(ptr align 4 %p, i8 0, i64 9, i1 false)
  %f = call reassoc float @llvm.vector.reduce.fadd.v4f32(float 0.0, <4 x float> %v)
  %g = call float @llvm.trunc.float(float %f)
  ret float %g
}

define float @stay_calls(float %x, ptr %p) {
  call void @llvm.memset.inline.p0.i64(ptr %p, i8 0, i64 8, i1 false)
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %a = call float @llvm.minimumnum.f32(float %x, float 1.0)
  %b = call float @llvm.exp2.f32(float %a)
  ret float %b
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
