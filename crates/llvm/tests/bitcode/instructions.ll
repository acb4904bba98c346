; Every instruction and flag, with operands that are defined before and after their use.
target datalayout = "e-p3:32:32-i64:64-i128:128-n32:64-S128"

%pair = type { i32, [2 x { i8, double }] }

@targets = constant [2 x ptr] [ptr blockaddress(@branches, %left), ptr blockaddress(@branches, %right)]
@exception_type = external constant ptr

declare i32 @personality(...)
declare i32 @variadic(ptr, ...)
declare fastcc float @quick(float)

define i1 @integers(i32 %a, i32 %b, <2 x i7> %v) {
  %add = add nuw nsw i32 %a, -5
  %sub = sub nuw i32 %add, %b
  %mul = mul nsw i32 %b, %sub
  %udiv = udiv exact i32 %mul, %a
  %sdiv = sdiv exact i32 %udiv, -2147483648
  %urem = urem i32 %sdiv, %b
  %srem = srem i32 %urem, 100000
  %shl = shl nuw i32 %srem, %a
  %lshr = lshr exact i32 %shl, 3
  %ashr = ashr i32 %lshr, %b
  %and = and i32 %ashr, undef
  %or = or disjoint i32 %and, poison
  %xor = xor i32 %or, %a
  %frozen = freeze i32 %xor
  %lanes = add <2 x i7> %v, <i7 1, i7 -3>
  %less = icmp sle <2 x i7> %lanes, splat (i7 9)
  %picked = select <2 x i1> %less, <2 x i7> %v, <2 x i7> zeroinitializer
  %result = icmp samesign ugt i32 %frozen, %b
  ret i1 %result
}

define double @floats(double %a, double %b) {
  %neg = fneg nnan double %a
  %add = fadd ninf double %neg, 1.5
  %sub = fsub nsz double %add, %b
  %mul = fmul arcp double %sub, -0.0
  %div = fdiv contract double %mul, %b
  %rem = frem afn double %div, %b
  %less = fcmp reassoc ult double %rem, %a
  %picked = select fast i1 %less, double %a, double %rem
  %narrow = fptrunc nnan double %picked to float
  %called = tail call nsz fastcc float @quick(float %narrow)
  %wide = fpext ninf float %called to double
  ret double %wide
}

define ptr addrspace(3) @casts(i64 %a) {
  %trunc = trunc nuw nsw i64 %a to i9
  %zext = zext nneg i9 %trunc to i20
  %sext = sext i20 %zext to i200
  %uitofp = uitofp nneg i200 %sext to half
  %fptosi = fptosi half %uitofp to i32
  %sitofp = sitofp i32 %fptosi to fp128
  %fptoui = fptoui fp128 %sitofp to i64
  %bitcast = bitcast i64 %fptoui to <2 x float>
  %inttoptr = inttoptr i64 %a to ptr
  %ptrtoint = ptrtoint ptr %inttoptr to i16
  %ptrtoaddr = ptrtoaddr ptr %inttoptr to i64
  %space = addrspacecast ptr %inttoptr to ptr addrspace(3)
  ret ptr addrspace(3) %space
}

define %pair @members(%pair %pair, <4 x i8> %v, i16 %index) {
  %lane = extractelement <4 x i8> %v, i16 %index
  %changed = insertelement <4 x i8> %v, i8 %lane, i64 2
  %mixed = shufflevector <4 x i8> %v, <4 x i8> %changed, <3 x i32> <i32 7, i32 poison, i32 0>
  %splat = shufflevector <4 x i8> %v, <4 x i8> poison, <4 x i32> zeroinitializer
  %deep = extractvalue %pair %pair, 1, 1, 0
  %result = insertvalue %pair %pair, i8 %deep, 1, 0, 0
  ret %pair %result
}

define void @memory(ptr %p, i64 %count, <2 x i64> %offsets) {
  %fixed = alloca %pair, align 64
  %dynamic = alloca i16, i64 %count, align 4294967296
  %elsewhere = alloca i8, align 1, addrspace(3)
  %field = getelementptr inbounds nuw %pair, ptr %fixed, i64 %count, i32 1, i8 1, i32 1
  %many = getelementptr nusw i32, ptr %p, <2 x i64> %offsets
  %plain = load double, ptr %field, align 8, !tbaa !0, !noundef !{}
  store volatile double %plain, ptr %p, align 1, !my.kind !3
  %atomic = load atomic volatile i32, ptr %p syncscope("singlethread") acquire, align 4, !range !{i32 1, i32 9}
  store atomic i32 %atomic, ptr %p syncscope("agent") release, align 8
  %swapped = cmpxchg weak volatile ptr %p, i32 %atomic, i32 7 acq_rel monotonic, align 16
  %pointers = cmpxchg ptr %p, ptr null, ptr %p syncscope("agent") seq_cst acquire, align 8
  %nand = atomicrmw volatile nand ptr %p, i32 %atomic monotonic, align 4
  %least = atomicrmw fminimum ptr %p, double %plain syncscope("wavefront") seq_cst, align 8
  fence syncscope("singlethread") acq_rel
  %argument = va_arg ptr %p, i64
  ret void
}

define float @branches(i32 %a, ptr %target) !prof !{!"function_entry_count", i64 3} {
entry:
  br label %defines

uses:
  %early = add i32 %late, %late
  store ptr %late.address, ptr %late.address, align 8
  %both = call i32 (ptr, ...) @variadic(ptr %late.address, i32 %late, ptr blockaddress(@branches, %left))
  indirectbr ptr %target, [label %left, label %right]

defines:
  %late = mul i32 %a, 3
  %late.address = getelementptr i8, ptr %target, i32 %late
  switch i32 %late, label %uses [
    i32 -1, label %left
    i32 70000, label %left
    i32 2, label %right
  ]

left:
  %sum = phi nnan float [ 1.0, %defines ], [ %next, %left ], [ 2.0, %uses ], [ 1.0, %defines ]
  %next = fadd float %sum, %sum
  %again = fcmp olt float %next, 64.0
  br i1 %again, label %left, label %right, !llvm.loop !4, !prof !{!"branch_weights", i32 9, i32 1}

right:
  ret float 0.0

dead:
  %itself = add i32 %itself, 1
  unreachable
}

define i32 @exceptions(ptr %callee) personality ptr @personality {
  %result = invoke coldcc noundef i32 %callee(i32 signext 1) cold to label %done unwind label %pad
done:
  ret i32 %result
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr @exception_type filter [1 x ptr] [ptr @exception_type] catch ptr null
  resume { ptr, i32 } %caught
}

define i32 @calls(ptr %p) {
  %from.asm = call i32 asm sideeffect alignstack "mov $0, $1", "=r,r,~{memory}"(ptr %p)
  call void asm inteldialect unwind "", ""()
  %counted = notail call i32 @llvm.ctlz.i32(i32 %from.asm, i1 true)
  %checked = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %counted, i32 1)
  %root = call afn float @llvm.sqrt.f32(float 2.0)
  %register = call i64 @llvm.read_register.i64(metadata !{!"sp"})
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr align 16 @targets, i64 16, i1 true)
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8) ]
  %result = musttail call i32 @calls(ptr %p)
  ret i32 %result
}

!0 = !{!1, !1, i64 0}
!1 = !{!"double", !2, i64 0}
!2 = !{!"root"}
!3 = !{null, ptr @calls, float 1.0, !3}
!4 = distinct !{!4, !{!"llvm.loop.mustprogress"}}
