; Linear sums, negations, logarithms, inferred flags and checked arithmetic.
; check: opt -passes=instcombine
; refines: opt -passes=instcombine

; want 1: sub i8 %y, %z
define i8 @terms_cancel_at_a_distance(i8 %x, i8 %y, i8 %z) {
  %complement = xor i8 %x, -1
  %first = add i8 %complement, %y
  %second = sub i8 %first, %z
  %third = add i8 %second, %x
  %total = add i8 %third, 1
  ret i8 %total
}

; want 3: mul i8 .*, 6
define i8 @one_product_for_one_factor(i8 %x, i8 %y, i8 %z) {
  %twice = shl i8 %x, 1
  %other = mul i8 %y, 6
  %first = sub i8 %z, %other
  %second = add i8 %first, %twice
  %more = shl i8 %x, 2
  %total = add i8 %second, %more
  ret i8 %total
}

; want 3: sub i8 %y, %x
define i8 @negation_sinks(i8 %x, i8 %y, i8 %amount, i1 %chooses) {
  %difference = sub nsw i8 %x, %y
  %shifted = shl nuw i8 %difference, %amount
  %chosen = select i1 %chooses, i8 %shifted, i8 7
  %negated = sub i8 0, %chosen
  ret i8 %negated
}

; Dividing by minus one could trap.
; want: sdiv <2 x i4> %x, <i4 1, i4 3>
define <2 x i4> @divisor_of_one_is_not_negated(<2 x i4> %x) {
  %quotient = sdiv <2 x i4> %x, <i4 1, i4 3>
  %negated = sub <2 x i4> zeroinitializer, %quotient
  ret <2 x i4> %negated
}

; want: phi i8 \[ -5, %entry \], \[ %x, %negates \]
define i8 @negated_phi(i8 %x, i1 %chooses) {
entry:
  br i1 %chooses, label %negates, label %join
negates:
  %negation = sub i8 0, %x
  br label %join
join:
  %either = phi i8 [ %negation, %negates ], [ 5, %entry ]
  %negated = sub i8 0, %either
  ret i8 %negated
}

; want no: udiv
define i8 @quotient_by_a_chosen_power(i8 %x, i8 %amount, i1 %chooses) {
  %power = shl i8 4, %amount
  %divisor = select i1 %chooses, i8 %power, i8 2
  %quotient = udiv i8 %x, %divisor
  ret i8 %quotient
}

; The shift may lose its bit.
; want: mul
define i8 @factor_that_may_be_zero(i8 %x, i8 %amount) {
  %power = lshr i8 4, %amount
  %product = mul i8 %x, %power
  ret i8 %product
}

; want: mul nuw i8
; want: sub nsw i8
define i8 @flags_from_ranges(i8 %x, i8 %y) {
  %small = lshr i8 %x, 4
  %other = lshr i8 %y, 4
  %product = mul i8 %small, %other
  %half = lshr i8 %product, 1
  %difference = sub i8 %half, %other
  ret i8 %difference
}

; want: add nuw i8
; want no: call
define { i8, i1 } @sum_that_cannot_overflow(i8 %x, i8 %y) {
  %left = lshr i8 %x, 1
  %right = lshr i8 %y, 1
  %pair = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %left, i8 %right)
  ret { i8, i1 } %pair
}

; want no: call
define i1 @overflow_of_a_multiple(i8 %x) {
  %pair = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %x, i8 -3)
  %overflows = extractvalue { i8, i1 } %pair, 1
  ret i1 %overflows
}

; want: i8 2, label %hit
; want no: sub
define i8 @switch_on_a_difference(i8 %x) {
  %difference = sub i8 9, %x
  switch i8 %difference, label %miss [ i8 7, label %hit ]
hit:
  ret i8 1
miss:
  ret i8 0
}

; want 2: add i8 %.*, 7
define i8 @freeze_moves_to_the_operand(i8 %x) {
  %inner = add nsw i8 %x, 3
  %frozen = freeze i8 %inner
  %outer = add i8 %frozen, 4
  ret i8 %outer
}

; want no: udiv|phi
define i8 @code_behind_a_constant_branch(i8 %x, i8 %y) {
entry:
  br i1 false, label %divides, label %join
divides:
  %quotient = udiv i8 %x, %y
  br label %join
join:
  %either = phi i8 [ %quotient, %divides ], [ %x, %entry ]
  ret i8 %either
}

; want 2: extractvalue
define i1 @overflow_excludes_a_zero_factor(i4 %x, i4 %y) {
  %pair = call { i4, i1 } @llvm.umul.with.overflow.i4(i4 %x, i4 %y)
  %overflows = extractvalue { i4, i1 } %pair, 1
  %is_set = icmp ne i4 %x, 0
  %both = select i1 %overflows, i1 %is_set, i1 false
  ret i1 %both
}
