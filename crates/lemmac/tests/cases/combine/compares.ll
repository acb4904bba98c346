; What the walk does with compares beyond the rules.
; check: opt -passes=instcombine
; refines: opt -passes=instcombine

; want 1: icmp ult i8 %x, 40$
define i1 @test_passes_through_operations(i8 %x) {
  %half = lshr i8 %x, 1
  %fifth = udiv i8 %half, 5
  %small = icmp ult i8 %fifth, 4
  ret i1 %small
}

; want 0: ret i1 false
define i1 @product_would_have_to_wrap(i8 %x) {
  %product = mul nuw i8 %x, 7
  %same = icmp eq i8 %product, 100
  ret i1 %same
}

; want 1: icmp ult i8 %x, 20$
define i1 @neighbouring_ranges(i8 %x) {
  %low = icmp ult i8 %x, 10
  %moved = add i8 %x, -10
  %next = icmp ult i8 %moved, 10
  %either = select i1 %low, i1 true, i1 %next
  ret i1 %either
}

; want 1: icmp sle i8 %x, %y$
define i1 @two_orders_of_one_pair(i8 %x, i8 %y) {
  %less = icmp slt i8 %x, %y
  %same = icmp eq i8 %y, %x
  %either = or i1 %less, %same
  ret i1 %either
}

; want 4: or i8 %y, 6$
define i1 @tests_with_another_between(i8 %x, i8 %y, i1 %other) {
  %first = and i8 %x, %y
  %has_first = icmp eq i8 %first, %y
  %inner = select i1 %has_first, i1 %other, i1 false
  %second = and i8 %x, 6
  %has_second = icmp eq i8 %second, 6
  %all = and i1 %inner, %has_second
  ret i1 %all
}

; want 2: icmp u[lg]e i8
define i1 @value_fits_in_a_mask(i8 %x, i8 %n) {
  %mask = lshr i8 -1, %n
  %kept = and i8 %mask, %x
  %fits = icmp eq i8 %kept, %x
  ret i1 %fits
}

; want: and i8
define i1 @value_is_no_mask(i8 %x, i8 %n) {
  %mask = lshr i8 -2, %n
  %kept = and i8 %mask, %x
  %fits = icmp eq i8 %kept, %x
  ret i1 %fits
}

; want 3: icmp u[lg]e i8
define i1 @mask_from_the_lowest_bit(i8 %x, i8 %y) {
  %negated = sub i8 0, %y
  %mask = or i8 %negated, %y
  %kept = and i8 %mask, %x
  %covers = icmp eq i8 %kept, %mask
  ret i1 %covers
}

; want: ret i1 true
define i1 @bound_of_a_union(i8 %x, i8 %y) {
  %both = or i8 %x, %y
  %small = icmp ult i8 %both, 16
  call void @llvm.assume(i1 %small)
  %fits = icmp ult i8 %x, 16
  ret i1 %fits
}

; want no: urem
define i1 @counted_bits(i8 %x, i8 %y) {
  %count = call i8 @llvm.ctpop.i8(i8 %y)
  %single = icmp eq i8 %count, 1
  call void @llvm.assume(i1 %single)
  %rest = urem i8 %x, %y
  %divides = icmp eq i8 %rest, 0
  ret i1 %divides
}

; want no: icmp eq i8 %x, %y
define i1 @difference_under_a_branch(i8 %x, i8 %y) {
  %difference = sub i8 %x, %y
  %far = icmp ugt i8 %difference, 4
  br i1 %far, label %apart, label %near
apart:
  %same = icmp eq i8 %x, %y
  ret i1 %same
near:
  ret i1 true
}

; want 2: umul.with.overflow
define i1 @product_checked_by_division(i8 %x, i8 %y) {
  %product = mul i8 %x, %y
  %back = udiv i8 %product, %x
  %wrapped = icmp ne i8 %back, %y
  ret i1 %wrapped
}

; want 3: smul.with.overflow
define i1 @signed_product_checked_by_division(i8 %x, i8 %y) {
  %product = mul i8 %y, %x
  %back = sdiv i8 %product, %x
  %fits = icmp eq i8 %y, %back
  ret i1 %fits
}

; want: umul.with.overflow
; want no: udiv
define i1 @factor_checked_against_quotient(i8 %x, i8 %y) {
  %most = udiv i8 -1, %x
  %wraps = icmp ugt i8 %y, %most
  ret i1 %wraps
}

; want 2: umul.with.overflow.i8
define i1 @product_checked_in_a_wider_type(i8 %x, i8 %y) {
  %left = zext i8 %x to i16
  %right = zext i8 %y to i16
  %product = mul i16 %left, %right
  %wraps = icmp ugt i16 %product, 255
  ret i1 %wraps
}
