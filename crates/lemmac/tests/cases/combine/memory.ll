; Load forwarding, alias analysis, and stores that can go.
; check: opt -passes=gvn

@first = global i32 0
@second = global i32 0

declare void @unknown()
declare void @escape(ptr)
declare void @reader() memory(read)
declare void @writes_argument(ptr) memory(argmem: write)

; want: ret i32 %x$
define i32 @past_other_offsets_and_joins(ptr %p, i32 %x, i1 %c) {
  store i32 %x, ptr %p
  br i1 %c, label %then, label %join
then:
  %next = getelementptr i32, ptr %p, i64 1
  store i32 0, ptr %next
  call void @reader()
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; want: ret i32 %v$
define i32 @not_past_an_overlap(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %inside = getelementptr i8, ptr %p, i64 3
  store i8 0, ptr %inside
  %v = load i32, ptr %p
  ret i32 %v
}

; want: %v = load
define i32 @not_into_a_loop_that_writes(ptr %p, ptr %q, i32 %x) {
  store i32 %x, ptr %p
  br label %loop
loop:
  %v = load i32, ptr %p
  %less = add i32 %v, -1
  store i32 %less, ptr %q
  %again = icmp ne i32 %v, 0
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %v
}

; want: ret i32 1$
define i32 @past_other_objects(ptr noalias %p) {
  %local = alloca i32
  store i32 1, ptr @first
  store i32 2, ptr @second
  store i32 3, ptr %p
  call void @writes_argument(ptr %local)
  %v = load i32, ptr @first
  ret i32 %v
}

; want: ret i32 1$
define i32 @private_local(i64 %i) {
  %local = alloca [4 x i32]
  %element = getelementptr i32, ptr %local, i64 %i
  store i32 1, ptr %element
  call void @unknown()
  %v = load i32, ptr %element
  ret i32 %v
}

; want: ret i32 %v$
define i32 @escaped_local() {
  %local = alloca i32
  call void @escape(ptr %local)
  store i32 1, ptr %local
  call void @unknown()
  %v = load i32, ptr %local
  ret i32 %v
}

; want: ret i32 1$
define i32 @past_another_type_and_field(ptr %p, ptr %q, ptr %r) {
  store i32 1, ptr %p, !tbaa !5
  store float 0.0, ptr %q, !tbaa !7
  store i32 2, ptr %r, !tbaa !6
  %v = load i32, ptr %p, !tbaa !5
  ret i32 %v
}

; want: ret i32 %v$
define i32 @not_past_the_type_of_the_field(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !6
  store i32 2, ptr %q, !tbaa !9
  %v = load i32, ptr %p, !tbaa !6
  ret i32 %v
}

; want: ret i32 %v$
define i32 @not_past_a_character(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !5
  store i8 0, ptr %q, !tbaa !8
  %v = load i32, ptr %p, !tbaa !5
  ret i32 %v
}

; The float may have taken the integer's place.
; want: store i32 1, ptr %p, align 4$
define void @store_restores_the_type(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !9
  call void @reader()
  store float 0.0, ptr %q, !tbaa !7
  store i32 1, ptr %p
  ret void
}

; want: ret i32 %v$
define i32 @not_past_an_acquire(ptr %flag) {
  store i32 1, ptr @first
  %seen = load atomic i32, ptr @second acquire, align 4
  %v = load i32, ptr @first
  ret i32 %v
}

; want: %v = load volatile
define i32 @volatile_stays(ptr %p) {
  store i32 1, ptr %p
  %v = load volatile i32, ptr %p
  ret i32 %v
}

; want: trunc i32 %x to i8
define i8 @low_part_of_a_store(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}

; want no: store i32 1
define void @overwritten(ptr %p) {
  store i32 1, ptr %p
  store i32 2, ptr %p
  ret void
}

; want: store i32 1
define i32 @read_before_it_is_overwritten(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %v = load i32, ptr %q
  store i32 2, ptr %p
  ret i32 %v
}

; want no: store
define void @stores_what_is_there(ptr %p) {
  %v = load i32, ptr %p
  store i32 %v, ptr %p
  ret void
}

; want: store i32 0, ptr %local, align 2$
define void @lifetime_forgets_the_contents() {
  %local = alloca i32
  call void @llvm.lifetime.start.p0(ptr %local)
  store i32 0, ptr %local
  call void @llvm.lifetime.end.p0(ptr %local)
  call void @llvm.lifetime.start.p0(ptr %local)
  store i32 0, ptr %local, align 2
  call void @escape(ptr %local)
  ret void
}

; want no: !range
define i32 @merged_loads_keep_common_promises(ptr %p, ptr %q) {
  %a = load i32, ptr %p, !range !10
  %b = load i32, ptr %p
  %product = mul i32 %a, %b
  ret i32 %product
}

; want: store i32 16843009, ptr %q, align 2$
; want: load i64, ptr %q, align 1$
; want no: call
define void @small_transfers(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)
  call void @llvm.memset.p0.i64(ptr align 2 %q, i8 1, i64 4, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 0, i1 false)
  ret void
}

; want: load i16, ptr %p, align 1$
; want: llvm.bswap.i16
; want no: load i8
define i32 @big_endian_bytes(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %second
  %wide_a = zext i8 %a to i32
  %wide_b = zext i8 %b to i32
  %high = shl i32 %wide_a, 8
  %both = or i32 %high, %wide_b
  ret i32 %both
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!5 = !{!4, !2, i64 0}
!6 = !{!4, !2, i64 4}
!7 = !{!3, !3, i64 0}
!8 = !{!1, !1, i64 0}
!9 = !{!2, !2, i64 0}
!10 = !{i32 0, i32 4}
