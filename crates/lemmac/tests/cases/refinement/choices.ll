; Poison, 'freeze' and 'undef'.

; verdict: refuted: the target gives
define i8 @src_dropped_freeze(i8 %x) {
  %r = freeze i8 %x
  ret i8 %r
}
define i8 @tgt_dropped_freeze(i8 %x) {
  ret i8 %x
}

; verdict: proved
define i8 @src_freeze_of_poison() {
  %r = freeze i8 poison
  ret i8 %r
}
define i8 @tgt_freeze_of_poison() {
  ret i8 42
}

; verdict: refuted: the target gives
define i8 @src_one_freeze_to_two(i8 %x) {
  %a = freeze i8 %x
  %r = sub i8 %a, %a
  ret i8 %r
}
define i8 @tgt_one_freeze_to_two(i8 %x) {
  %a = freeze i8 %x
  %b = freeze i8 %x
  %r = sub i8 %a, %b
  ret i8 %r
}

; verdict: proved
define i8 @src_undef_differs_at_each_use() {
  %a = add i8 undef, 1
  %r = sub i8 %a, %a
  ret i8 %r
}
define i8 @tgt_undef_differs_at_each_use() {
  ret i8 3
}

; verdict: refuted: the target gives
define i8 @src_undef_in_the_target() {
  ret i8 0
}
define i8 @tgt_undef_in_the_target() {
  %a = add i8 undef, 1
  %r = sub i8 %a, %a
  ret i8 %r
}

; verdict: refuted: the target gives
define i8 @src_frozen_undef() {
  %r = freeze i8 undef
  ret i8 %r
}
define i8 @tgt_frozen_undef() {
  ret i8 undef
}

; verdict: refuted: the target is undefined
define void @src_branch_on_undef() {
  ret void
}
define void @tgt_branch_on_undef() {
  br i1 undef, label %end, label %end
end:
  ret void
}

; verdict: refuted: the target gives
define <2 x i8> @src_poison_lane(<2 x i8> %v) {
  ret <2 x i8> %v
}
define <2 x i8> @tgt_poison_lane(<2 x i8> %v) {
  %r = shufflevector <2 x i8> %v, <2 x i8> undef, <2 x i32> <i32 0, i32 undef>
  ret <2 x i8> %r
}
