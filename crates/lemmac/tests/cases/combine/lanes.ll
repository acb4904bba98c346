; Rules on vector constants that differ by lane, or that have poison lanes.
; check: opt -passes=instcombine
; refines: opt -passes=instcombine

; want 1: shl <2 x i8> %x, <i8 0, i8 3>
define <2 x i8> @each_lane_has_its_constant(<2 x i8> %x) {
  %product = mul <2 x i8> %x, <i8 1, i8 8>
  ret <2 x i8> %product
}

; want 1: shl nuw <2 x i8> %x, <i8 1, i8 7>
define <2 x i8> @one_lane_drops_a_flag(<2 x i8> %x) {
  %product = mul nuw nsw <2 x i8> %x, <i8 2, i8 -128>
  ret <2 x i8> %product
}

; want 1: mul <2 x i8> %x, <i8 2, i8 3>
define <2 x i8> @one_lane_does_not_match(<2 x i8> %x) {
  %product = mul <2 x i8> %x, <i8 2, i8 3>
  ret <2 x i8> %product
}

; want 1: shl <3 x i8> %x,
define <3 x i8> @poison_lane_is_skipped(<3 x i8> %x) {
  %product = mul <3 x i8> %x, <i8 poison, i8 2, i8 4>
  ret <3 x i8> %product
}

; want 1: add <3 x i8> %x, splat \(i8 7\)
define <3 x i8> @splats_with_holes(<3 x i8> %x) {
  %inner = add <3 x i8> %x, <i8 3, i8 poison, i8 3>
  %outer = add <3 x i8> %inner, <i8 poison, i8 4, i8 4>
  ret <3 x i8> %outer
}

; The last lane still chooses between %x and poison.
define <3 x i8> @poison_in_an_arm_is_not_the_roots(<3 x i8> %x) {
  %less = icmp ult <3 x i8> %x, <i8 5, i8 9, i8 100>
  %least = select <3 x i1> %less, <3 x i8> %x, <3 x i8> <i8 4, i8 8, i8 poison>
  ret <3 x i8> %least
}

; want 0: ret <2 x i8> poison
define <2 x i8> @one_lane_divides_by_zero(<2 x i8> %x) {
  %quotient = udiv <2 x i8> %x, <i8 3, i8 0>
  ret <2 x i8> %quotient
}
