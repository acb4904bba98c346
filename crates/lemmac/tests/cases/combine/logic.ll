; What the walk does with whole expressions on bits: truth tables, wiring and resizing.
; check: opt -passes=instcombine
; refines: opt -passes=instcombine

; want 2: and i8 %[yz], %[yz]$
define i8 @table_of_three_variables(i8 %x, i8 %y, i8 %z) {
  %first = or i8 %x, %y
  %second = or i8 %z, %x
  %both = and i8 %first, %second
  %only = xor i8 %both, %x
  %back = or i8 %only, %x
  ret i8 %back
}

; want 0: ret i8 -1
define i8 @table_is_constant(i8 %x, i8 %y) {
  %differ = xor i8 %x, %y
  %both = and i8 %x, %y
  %either = or i8 %x, %y
  %neither = xor i8 %either, -1
  %some = or i8 %differ, %both
  %all = or i8 %some, %neither
  ret i8 %all
}

; want 1: @llvm.bswap.i32\(i32 %x\)
define i32 @bytes_swapped_in_two_rounds(i32 %x) {
  %even = and i32 %x, 16711935
  %up = shl i32 %even, 8
  %moved = lshr i32 %x, 8
  %down = and i32 %moved, 16711935
  %pairs = or i32 %down, %up
  %high = shl i32 %pairs, 16
  %low = lshr i32 %pairs, 16
  %swapped = or i32 %high, %low
  ret i32 %swapped
}

; want 1: @llvm.bitreverse.i4\(i4 %x\)
define i4 @bits_reversed_in_two_rounds(i4 %x) {
  %even = and i4 %x, 5
  %up = shl i4 %even, 1
  %odd = and i4 %x, -6
  %down = lshr i4 %odd, 1
  %pairs = or i4 %up, %down
  %reversed = call i4 @llvm.fshl.i4(i4 %pairs, i4 %pairs, i4 2)
  ret i4 %reversed
}

; want 1: @llvm.fshl.i24\(i24 %x, i24 %x, i24 6\)
define i24 @rotates_add_up(i24 %x) {
  %first = call i24 @llvm.fshl.i24(i24 %x, i24 %x, i24 11)
  %second = call i24 @llvm.fshr.i24(i24 %first, i24 %first, i24 5)
  ret i24 %second
}

; want 3: udiv i8
; want no: i32
define i8 @quotient_narrows(i8 %x, i8 %y, i8 %z) {
  %wide.x = zext i8 %x to i32
  %wide.y = zext i8 %y to i32
  %wide.z = sext i8 %z to i32
  %quotient = udiv i32 %wide.x, %wide.y
  %product = mul i32 %quotient, %wide.z
  %sum = add i32 %product, %wide.x
  %narrow = trunc i32 %sum to i8
  ret i8 %narrow
}

; The carry out of the low byte is shifted back into it.
; want: lshr i(9|16|32)
define i8 @average_stays_wide(i8 %x, i8 %y) {
  %wide.x = zext i8 %x to i32
  %wide.y = zext i8 %y to i32
  %sum = add i32 %wide.x, %wide.y
  %half = lshr i32 %sum, 1
  %narrow = trunc i32 %half to i8
  ret i8 %narrow
}
