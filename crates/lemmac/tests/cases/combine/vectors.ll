; Inserts, extracts, shuffles, bitcasts and reductions.
; check: opt -passes=instcombine
; refines: opt -passes=instcombine

; want 2: shufflevector .* zeroinitializer
define <4 x i8> @repeated_insert_is_a_splat(i8 %x) {
  %one = insertelement <4 x i8> poison, i8 %x, i32 3
  %two = insertelement <4 x i8> %one, i8 %x, i32 0
  %three = insertelement <4 x i8> %two, i8 %x, i32 2
  %four = insertelement <4 x i8> %three, i8 %x, i32 1
  ret <4 x i8> %four
}

; want 1: shufflevector <3 x i8> %y, <3 x i8> %x, <2 x i32> <i32 2, i32 4>
define <2 x i8> @extracts_and_inserts_are_a_shuffle(<3 x i8> %x, <3 x i8> %y) {
  %first = extractelement <3 x i8> %y, i8 2
  %second = extractelement <3 x i8> %x, i8 1
  %half = insertelement <2 x i8> poison, i8 %second, i32 1
  %whole = insertelement <2 x i8> %half, i8 %first, i32 0
  ret <2 x i8> %whole
}

; want 0: ret <3 x i8> %x
define <3 x i8> @shuffles_cancel(<3 x i8> %x, <3 x i8> %y) {
  %mixed = shufflevector <3 x i8> %y, <3 x i8> %x, <4 x i32> <i32 5, i32 0, i32 3, i32 4>
  %back = shufflevector <4 x i8> %mixed, <4 x i8> poison, <3 x i32> <i32 2, i32 3, i32 0>
  ret <3 x i8> %back
}

; want 2: sub <3 x i8> %x, %y
define <3 x i8> @unread_insert_goes(<3 x i8> %x, <3 x i8> %y, i8 %unread) {
  %with = insertelement <3 x i8> %x, i8 %unread, i32 1
  %difference = sub <3 x i8> %with, %y
  %ends = shufflevector <3 x i8> %difference, <3 x i8> poison, <3 x i32> <i32 2, i32 0, i32 0>
  ret <3 x i8> %ends
}

; want 1: mul nuw <3 x i8> %x, <i8 8, i8 5, i8 1>
define <3 x i8> @lanes_of_two_operations(<3 x i8> %x) {
  %shifted = shl nuw nsw <3 x i8> %x, <i8 3, i8 1, i8 0>
  %scaled = mul nuw nsw <3 x i8> %x, splat (i8 5)
  %both = shufflevector <3 x i8> %shifted, <3 x i8> %scaled, <3 x i32> <i32 0, i32 4, i32 2>
  ret <3 x i8> %both
}

; want 1: sdiv <3 x i4> %x, <i4 3, i4 1, i4 1>
define <3 x i4> @unread_lane_divides_by_one(<3 x i4> %x) {
  %quotient = sdiv <3 x i4> %x, <i4 3, i4 -1, i4 5>
  %some = shufflevector <3 x i4> %quotient, <3 x i4> %x, <3 x i32> <i32 0, i32 poison, i32 5>
  ret <3 x i4> %some
}

; want 2: icmp ult <3 x i8> %x, %y
define <2 x i1> @shared_shuffle_goes_last(<3 x i8> %x, <3 x i8> %y) {
  %left = shufflevector <3 x i8> %x, <3 x i8> poison, <2 x i32> <i32 2, i32 0>
  %right = shufflevector <3 x i8> %y, <3 x i8> poison, <2 x i32> <i32 2, i32 0>
  %less = icmp ult <2 x i8> %left, %right
  ret <2 x i1> %less
}

; The lane that the shuffles leave out may be zero.
; want: udiv <2 x i4>
define <2 x i4> @division_stays_after_its_shuffles(<3 x i4> %x, <3 x i4> %y) {
  %left = shufflevector <3 x i4> %x, <3 x i4> poison, <2 x i32> <i32 2, i32 0>
  %right = shufflevector <3 x i4> %y, <3 x i4> poison, <2 x i32> <i32 2, i32 0>
  %quotient = udiv <2 x i4> %left, %right
  ret <2 x i4> %quotient
}

; want 1: add <2 x i8> %x, %y
define <2 x i8> @swapped_lanes_commute(<2 x i8> %x, <2 x i8> %y) {
  %left = shufflevector <2 x i8> %x, <2 x i8> %y, <2 x i32> <i32 0, i32 3>
  %right = shufflevector <2 x i8> %x, <2 x i8> %y, <2 x i32> <i32 2, i32 1>
  %sum = add <2 x i8> %left, %right
  ret <2 x i8> %sum
}

; want 1: xor i8 %x, 9
define i8 @lane_at_a_variable_index(<2 x i8> %others, i8 %x, i32 %index) {
  %with = insertelement <2 x i8> %others, i8 %x, i32 %index
  %flipped = xor <2 x i8> %with, splat (i8 9)
  %lane = extractelement <2 x i8> %flipped, i32 %index
  ret i8 %lane
}

; want 2: lshr i16 %x, 8
define i8 @part_of_an_inserted_scalar(<2 x i16> %others, i16 %x) {
  %with = insertelement <2 x i16> %others, i16 %x, i32 1
  %bytes = bitcast <2 x i16> %with to <4 x i8>
  %byte = extractelement <4 x i8> %bytes, i32 3
  ret i8 %byte
}

; want 2: insertelement <2 x i8> .*, i8 %high, i64 1
define <2 x i8> @fields_are_lanes(i8 %low, i8 %high) {
  %wide_low = zext i8 %low to i16
  %wide_high = zext i8 %high to i16
  %raised = shl i16 %wide_high, 8
  %packed = or i16 %raised, %wide_low
  %lanes = bitcast i16 %packed to <2 x i8>
  ret <2 x i8> %lanes
}

; The last lane of %x must not poison the one before it.
; want 1: shufflevector <4 x i8> %x
define <4 x i8> @narrow_lanes_are_not_joined(<4 x i8> %x) {
  %moved = shufflevector <4 x i8> %x, <4 x i8> poison, <4 x i32> <i32 2, i32 poison, i32 0, i32 1>
  ret <4 x i8> %moved
}

; want 1: reduce.add.v3i8\(<3 x i8> %x\)
define i8 @order_of_a_reduction(<3 x i8> %x) {
  %turned = shufflevector <3 x i8> %x, <3 x i8> poison, <3 x i32> <i32 1, i32 2, i32 0>
  %total = call i8 @llvm.vector.reduce.add.v3i8(<3 x i8> %turned)
  ret i8 %total
}

; want 1: mul i8 %x, 3
define i8 @reduction_of_a_splat(i8 %x) {
  %one = insertelement <3 x i8> poison, i8 %x, i32 0
  %all = shufflevector <3 x i8> %one, <3 x i8> poison, <3 x i32> zeroinitializer
  %total = call i8 @llvm.vector.reduce.add.v3i8(<3 x i8> %all)
  ret i8 %total
}

; want 1: icmp slt i4 %x, 3
define i1 @compare_of_a_packed_splat(i4 %x) {
  %one = insertelement <2 x i4> poison, i4 %x, i32 0
  %all = shufflevector <2 x i4> %one, <2 x i4> poison, <2 x i32> zeroinitializer
  %packed = bitcast <2 x i4> %all to i8
  %less = icmp slt i8 %packed, 51
  ret i1 %less
}

; want 1: trunc <2 x i16> %x to <2 x i8>
define <2 x i8> @low_halves_are_a_truncation(<2 x i16> %x) {
  %bytes = bitcast <2 x i16> %x to <4 x i8>
  %low = shufflevector <4 x i8> %bytes, <4 x i8> poison, <2 x i32> <i32 0, i32 2>
  ret <2 x i8> %low
}

; want 1: bswap
define i32 @reversed_bytes(i32 %x) {
  %bytes = bitcast i32 %x to <4 x i8>
  %reversed = shufflevector <4 x i8> %bytes, <4 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %swapped = bitcast <4 x i8> %reversed to i32
  ret i32 %swapped
}

; want 1: shufflevector <2 x i8> %x
define <2 x i8> @shuffle_between_opposite_casts(<2 x i8> %x) {
  %wide = sext <2 x i8> %x to <2 x i32>
  %swapped = shufflevector <2 x i32> %wide, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %narrow = trunc <2 x i32> %swapped to <2 x i8>
  ret <2 x i8> %narrow
}

; want 1: shufflevector
define <2 x i8> @lanes_chosen_by_masks(<2 x i8> %x, <2 x i8> %y) {
  %first = and <2 x i8> %x, <i8 -1, i8 0>
  %second = and <2 x i8> %y, <i8 0, i8 -1>
  %both = or <2 x i8> %first, %second
  ret <2 x i8> %both
}

; want 1: insertelement <2 x i16> %x, i16 %y, i8 %lane
define <2 x i16> @insert_between_bitcasts(<2 x i16> %x, i16 %y, i8 %lane) {
  %floats = bitcast <2 x i16> %x to <2 x half>
  %float = bitcast i16 %y to half
  %inserted = insertelement <2 x half> %floats, half %float, i8 %lane
  %integers = bitcast <2 x half> %inserted to <2 x i16>
  ret <2 x i16> %integers
}

; want: xor i32
define i32 @logic_on_the_bits_of_floats(float %x, float %y) {
  %left = bitcast float %x to i32
  %right = bitcast float %y to i32
  %both = xor i32 %left, %right
  ret i32 %both
}
