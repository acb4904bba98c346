; Selects, extremes and saturating arithmetic, simplified case by case.
; check: opt -passes=instcombine
; refines: opt -passes=instcombine

; want 2: select i1 %test, i8 %y, i8 %z
define i8 @arm_under_its_condition(i8 %x, i8 %y, i8 %z) {
  %test = icmp eq i8 %x, 0
  %add = add i8 %x, %y
  %chosen = select i1 %test, i8 %add, i8 %z
  ret i8 %chosen
}

; want 1: = add i8 %x, 1$
define i8 @arm_absorbs_the_select(i8 %x) {
  %test = icmp eq i8 %x, 127
  %add = add nsw i8 %x, 1
  %chosen = select i1 %test, i8 -128, i8 %add
  ret i8 %chosen
}

; want: freeze
define i8 @poison_stays_hidden(i8 %x, i8 %y) {
  %test = icmp eq i8 %x, 0
  %mul = mul i8 %x, %y
  %chosen = select i1 %test, i8 0, i8 %mul
  ret i8 %chosen
}

; want 1: i1 false
define i8 @count_is_defined_for_zero(i8 %x) {
  %test = icmp eq i8 %x, 0
  %cttz = call i8 @llvm.cttz.i8(i8 %x, i1 true)
  %chosen = select i1 %test, i8 8, i8 %cttz
  ret i8 %chosen
}

; want 2: i8 %y, i8 %x
define i8 @implied_inner_condition(i8 %x, i8 %y, i8 %z) {
  %test = icmp ult i8 %x, 5
  %test2 = icmp ult i8 %x, 9
  %chosen = select i1 %test2, i8 %y, i8 %z
  %chosen2 = select i1 %test, i8 %chosen, i8 %x
  ret i8 %chosen2
}

; want 1: select i1 %c, i8 %x, i8 %y
define i8 @operation_threads(i1 %c, i8 %x, i8 %y) {
  %chosen = select i1 %c, i8 0, i8 %y
  %chosen2 = select i1 %c, i8 %x, i8 0
  %add = add i8 %chosen, %chosen2
  ret i8 %add
}

; want 1: icmp slt i8 %x, 3
define i1 @compare_of_extreme(i8 %x) {
  %smin = call i8 @llvm.smin.i8(i8 %x, i8 10)
  %test = icmp slt i8 %smin, 3
  ret i1 %test
}

; want 2: mul i8
define i8 @shared_operation_is_hoisted(i1 %c, i8 %x, i8 %y, i8 %z) {
  %mul = mul i8 %x, %y
  %mul2 = mul i8 %z, %x
  %chosen = select i1 %c, i8 %mul, i8 %mul2
  ret i8 %chosen
}

; want no: select i1 %c, i8 %y, i8 %z
define i8 @division_stays_guarded(i1 %c, i8 %x, i8 %y, i8 %z) {
  %udiv = udiv i8 %x, %y
  %udiv2 = udiv i8 %x, %z
  %chosen = select i1 %c, i8 %udiv, i8 %udiv2
  ret i8 %chosen
}

; want 2: smin
define i8 @bounded_arm(i8 %x) {
  %test = icmp slt i8 %x, 5
  %shl = shl i8 %x, 2
  %chosen = select i1 %test, i8 %shl, i8 20
  ret i8 %chosen
}

; want 1: add i8
define i8 @exchange_is_ignored(i1 %c, i8 %x, i8 %y) {
  %chosen = select i1 %c, i8 %x, i8 %y
  %chosen2 = select i1 %c, i8 %y, i8 %x
  %add = add i8 %chosen, %chosen2
  ret i8 %add
}

; want 2: select
define i1 @logic_is_factored(i1 %c, i1 %d, i1 %e) {
  %chosen = select i1 %c, i1 %d, i1 false
  %chosen2 = select i1 %c, i1 %e, i1 false
  %chosen3 = select i1 %chosen, i1 true, i1 %chosen2
  ret i1 %chosen3
}

; want: select i1 %c, i1 %d, i1 false
define i1 @logic_keeps_its_guard(i1 %c, i1 %d) {
  %chosen = select i1 %c, i1 %d, i1 false
  ret i1 %chosen
}

; want 2: smin
define i8 @clamp(i8 %x) {
  %test = icmp slt i8 %x, -3
  %test2 = icmp sgt i8 %x, 9
  %chosen = select i1 %test2, i8 9, i8 %x
  %chosen2 = select i1 %test, i8 -3, i8 %chosen
  ret i8 %chosen2
}

; want 1: uadd.sat
define i8 @saturating_sum(i8 %x) {
  %test = icmp ugt i8 %x, -43
  %add = add i8 %x, 42
  %chosen = select i1 %test, i8 -1, i8 %add
  ret i8 %chosen
}

; want no: uadd.sat
define i8 @bound_that_does_not_saturate(i8 %x) {
  %test = icmp ugt i8 %x, -46
  %add = add i8 %x, 42
  %chosen = select i1 %test, i8 -1, i8 %add
  ret i8 %chosen
}

; want 1: scmp
define i8 @three_way_compare(i8 %x, i8 %y) {
  %test = icmp sgt i8 %x, %y
  %zext = zext i1 %test to i8
  %test2 = icmp slt i8 %x, %y
  %zext2 = zext i1 %test2 to i8
  %sub = sub i8 %zext, %zext2
  ret i8 %sub
}

; want 1: umin
define i8 @nest_of_extremes(i8 %x, i8 %y, i8 %z) {
  %umax = call i8 @llvm.umax.i8(i8 %x, i8 %z)
  %umin = call i8 @llvm.umin.i8(i8 %x, i8 %y)
  %umin2 = call i8 @llvm.umin.i8(i8 %umax, i8 %umin)
  ret i8 %umin2
}

; A lane's condition says nothing of the other lanes.
; want: shufflevector
define <2 x i8> @other_lanes_are_unknown(<2 x i8> %x) {
  %test = icmp eq <2 x i8> %x, zeroinitializer
  %reversed = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %chosen = select <2 x i1> %test, <2 x i8> %reversed, <2 x i8> splat (i8 3)
  ret <2 x i8> %chosen
}

; want no: select
define i8 @branch_has_chosen(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %taken, label %skipped
taken:
  br label %join
skipped:
  br label %join
join:
  %chosen = select i1 %c, i8 %x, i8 %y
  ret i8 %chosen
}

; want 4: select <4 x i1> %c
define <2 x i8> @mask_of_narrower_lanes(<4 x i1> %c, <2 x i8> %x, <2 x i8> %y) {
  %lanes = sext <4 x i1> %c to <4 x i4>
  %mask = bitcast <4 x i4> %lanes to <2 x i8>
  %rest = xor <2 x i8> %mask, splat (i8 -1)
  %first = and <2 x i8> %rest, %x
  %second = and <2 x i8> %y, %mask
  %merged = or <2 x i8> %first, %second
  ret <2 x i8> %merged
}

; want no: select
define <4 x i4> @mask_of_wider_lanes(<2 x i1> %c, <4 x i4> %x, <4 x i4> %y) {
  %lanes = sext <2 x i1> %c to <2 x i8>
  %mask = bitcast <2 x i8> %lanes to <4 x i4>
  %rest = xor <4 x i4> %mask, splat (i4 -1)
  %first = and <4 x i4> %rest, %x
  %second = and <4 x i4> %y, %mask
  %merged = or <4 x i4> %first, %second
  ret <4 x i4> %merged
}

; want 1: %x
define <3 x i8> @constant_masks(<3 x i8> %x, <3 x i8> %y) {
  %first = and <3 x i8> %x, <i8 0, i8 -1, i8 -1>
  %second = and <3 x i8> %y, <i8 -1, i8 0, i8 0>
  %merged = or <3 x i8> %first, %second
  ret <3 x i8> %merged
}

; want 4: umin
define <2 x i4> @other_views_of_what_was_compared(<4 x i2> %x, <4 x i2> %y) {
  %left = bitcast <4 x i2> %x to i8
  %right = bitcast <4 x i2> %y to i8
  %test = icmp ult i8 %left, %right
  %first = bitcast <4 x i2> %x to <2 x i4>
  %second = bitcast <4 x i2> %y to <2 x i4>
  %chosen = select i1 %test, <2 x i4> %first, <2 x i4> %second
  ret <2 x i4> %chosen
}
