; Numbering, known bits and demanded bits, in the pass that keeps names and blocks.
; check: opt -passes=instcombine

; want: %a = add nuw i32 %x, %y$
; want: icmp sgt i32 %a, -1
define i1 @merging_drops_flags_and_their_facts(i32 %u, i32 %v, ptr %p) {
  %x = lshr i32 %u, 1
  %y = lshr i32 %v, 1
  %a = add nsw i32 %x, %y
  store i32 %a, ptr %p
  %b = add i32 %y, %x
  %positive = icmp sge i32 %b, 0
  ret i1 %positive
}

; want: %high = lshr i8 %frozen, 7
define i8 @nothing_is_known_through_freeze(i8 %n) {
  %low = lshr i8 127, %n
  %frozen = freeze i8 %low
  %high = lshr i8 %frozen, 7
  ret i8 %high
}

; want: %sum = add i32 %x, %y$
define i8 @unread_mask_takes_the_flags_with_it(i32 %x, i32 %y) {
  %masked = and i32 %x, 255
  %sum = add nuw nsw i32 %masked, %y
  %low = trunc i32 %sum to i8
  ret i8 %low
}

; want: %masked = and i32 %x, 255
define i8 @another_user_reads_it_all(i32 %x, i32 %y, ptr %p) {
  %masked = and i32 %x, 255
  store i32 %masked, ptr %p
  %sum = add i32 %masked, %y
  %low = trunc i32 %sum to i8
  ret i8 %low
}

; want: %named = shl i32 %x, 3$
; want: br i1 true, label %then, label %else
define i32 @names_and_blocks_stay(i32 %x) {
  %named = mul i32 8, %x
  br i1 true, label %then, label %else
then:
  ret i32 %named
else:
  ret i32 0
}

; want: icmp ult i8 %\w+, 10$
define i1 @is_digit(i8 %c) {
  %wide = zext i8 %c to i32
  %from = icmp sge i32 %wide, 48
  %to = icmp sle i32 %wide, 57
  %both = select i1 %from, i1 %to, i1 false
  ret i1 %both
}

; want: %rotated = call i32 @llvm.fshl.i32\(i32 %x, i32 %x, i32 5\)
define i32 @rotate(i32 %x) {
  %high = shl i32 %x, 5
  %low = lshr i32 %x, 27
  %rotated = add i32 %low, %high
  ret i32 %rotated
}

; want 1: llvm.bswap.i32\(i32 %x\)
define i32 @swap(i32 %x) {
  %byte3 = and i32 %x, -16777216
  %byte2 = and i32 %x, 16711680
  %byte1 = and i32 %x, 65280
  %byte0 = and i32 %x, 255
  %to0 = lshr i32 %byte3, 24
  %to1 = lshr i32 %byte2, 8
  %to2 = shl i32 %byte1, 8
  %to3 = shl i32 %byte0, 24
  %two = or i32 %to0, %to1
  %three = or i32 %two, %to2
  %four = or i32 %three, %to3
  ret i32 %four
}

; want: freeze
define i8 @frozen_select_of_constants(i1 %c) {
  %chosen = select i1 %c, i8 3, i8 5
  %frozen = freeze i8 %chosen
  ret i8 %frozen
}

; want: ret \{ i8, i1 \} %pair
define { i8, i1 } @copy_of_every_member({ i8, i1 } %pair) {
  %number = extractvalue { i8, i1 } %pair, 0
  %flag = extractvalue { i8, i1 } %pair, 1
  %half = insertvalue { i8, i1 } poison, i8 %number, 0
  %copy = insertvalue { i8, i1 } %half, i1 %flag, 1
  ret { i8, i1 } %copy
}

; want: insertvalue
define [2 x i8] @copy_of_one_member([2 x i8] %from, [2 x i8] %to) {
  %first = extractvalue [2 x i8] %from, 0
  %mixed = insertvalue [2 x i8] %to, i8 %first, 0
  ret [2 x i8] %mixed
}

; want no: i8 %lost, 0
define { i8, i8 } @overwritten_member(i8 %lost, i8 %other, i8 %kept) {
  %first = insertvalue { i8, i8 } poison, i8 %lost, 0
  %second = insertvalue { i8, i8 } %first, i8 %other, 1
  %third = insertvalue { i8, i8 } %second, i8 %kept, 0
  ret { i8, i8 } %third
}

; want 1: shufflevector <2 x i8> %low, <2 x i8> %high, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
define <4 x i8> @subvectors_are_shuffles(<4 x i8> %old, <2 x i8> %low, <2 x i8> %high) {
  %half = call <4 x i8> @llvm.vector.insert.v4i8.v2i8(<4 x i8> %old, <2 x i8> %low, i64 0)
  %whole = call <4 x i8> @llvm.vector.insert.v4i8.v2i8(<4 x i8> %half, <2 x i8> %high, i64 2)
  ret <4 x i8> %whole
}

declare <4 x i8> @llvm.vector.insert.v4i8.v2i8(<4 x i8>, <2 x i8>, i64)
