; Every instruction, with its flags and optional parts.
; expect: opt
target datalayout = "e-i64:64"

declare i32 @personality(...)
declare i32 @printf(ptr, ...)
@type_info = external constant ptr

define i1 @arithmetic(i32 %x, <2 x float> %v, ptr %p) {
  %a = add nsw nuw i32 %x, -1
  %b = sdiv exact i32 %a, 3
  %c = or disjoint i32 %b, 8
  %d = trunc nuw i32 %c to i8
  %e = zext nneg i8 %d to i64
  %f = fmul fast <2 x float> %v, %v
  %g = fneg nsz nnan <2 x float> %f
  %h = fcmp ninf uno <2 x float> %g, zeroinitializer
  %i = select <2 x i1> %h, <2 x float> %f, <2 x float> poison
  %j = shufflevector <2 x float> %i, <2 x float> undef, <3 x i32> <i32 3, i32 poison, i32 0>
  %k = extractelement <3 x float> %j, i64 %e
  %l = insertelement <2 x float> %v, float %k, i8 1
  %m = bitcast <2 x float> %l to i64
  %n = freeze i64 %m
  %o = getelementptr inbounds nuw { i8, [4 x i32] }, ptr %p, i64 %n, i32 1, i32 %x
  %q = getelementptr nusw i8, ptr %o, <2 x i64> <i64 0, i64 1>
  %r = icmp samesign ult ptr %o, %p
  ret i1 %r
}

define i8 @paths({ i32, [2 x { i8 }] } %whole, i8 %part) {
  %changed = insertvalue { i32, [2 x { i8 }] } %whole, i8 %part, 1, 0, 0
  %read = extractvalue { i32, [2 x { i8 }] } %changed, 1, 1, 0, !note !{}
  ret i8 %read
}

define void @memory(ptr %p, i64 %count) {
  %one = alloca i16
  %many = alloca i8, i64 %count, align 64, addrspace(5)
  %plain = load i64, ptr %p, !range !{i64 0, i64 9}, !noundef !{}
  store volatile <4 x i32> zeroinitializer, ptr %p
  %ordered = load atomic volatile i32, ptr %p syncscope("singlethread") acquire, align 4
  store atomic i32 %ordered, ptr %p release, align 8
  %old = atomicrmw volatile fmax ptr %p, float 1.0 syncscope("agent") acq_rel
  %pair = cmpxchg weak ptr %p, i128 0, i128 1 seq_cst monotonic
  fence seq_cst
  %next = va_arg ptr %p, double
  ret void
}

define i32 @control(i32 %x, i1) {
  switch i32 %x, label %"the end" [ i32 1, label %5  i32 -1, label %5 ]
"the end":
  %result = phi i32 [ %8, %5 ], [ 0, %1 ]
  ret i32 %result
5:
  %7 = phi i32 [ %x, %1 ], [ %8, %5 ], [ %x, %1 ]
  add i32 %7, 1 /* a block comment with } and " */
  br i1 %0, label %5, label %"the end", !prof !{!"branch_weights", i32 1, i32 9}
  %self = add i32 %self, 1 ; Unreachable code may do this. }
  unreachable
  uselistorder i32 %x, { 1, 0, 2 }
}

define i32 @calls(ptr %callee) personality ptr @personality {
entry:
  %a = tail call i32 (ptr, ...) @printf(ptr noundef null, double 1.0) nounwind
  %b = notail call nnan fastcc noundef float %callee(i8 zeroext 1)
  %c = call i32 asm sideeffect alignstack "mov $0, $1", "=r,r,~{memory}"(i32 %a)
  %d = invoke i32 %callee() to label %done unwind label %pad
done:
  %e = phi i32 [ %d, %entry ]
  ret i32 %d
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr @type_info filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
}

define i32 @forward(ptr %format, ...) {
  %result = musttail call i32 (ptr, ...) @printf(ptr %format, ...)
  ret i32 %result
}
