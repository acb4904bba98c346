; check: opt -passes=inline

declare void @use(ptr)
declare i32 @setjmp(ptr) returns_twice
declare void @llvm.va_start.p0(ptr)
declare void @llvm.experimental.noalias.scope.decl(metadata)
declare i32 @personality(...)

define i32 @choose(i1 %condition, i32 %x) {
  br i1 %condition, label %then, label %else
then:
  ret i32 %x
else:
  call void @use(ptr null)
  ret i32 0
}

; want no: call
; want: ret i32 %x
define i32 @constant_argument_prunes(i32 %x) {
  %result = call i32 @choose(i1 true, i32 %x)
  ret i32 %result
}

define i32 @apply(ptr %function, i32 %x) {
  %result = call i32 %function(i1 true, i32 %x)
  ret i32 %result
}

; want no: call
define i32 @call_becomes_direct(i32 %x) {
  %result = call i32 @apply(ptr @choose, i32 %x)
  ret i32 %result
}

define void @takes_a_copy(ptr byval(i64) %copy) {
  store i64 0, ptr %copy
  ret void
}

; want: llvm.memcpy.*%original, i64 8
; want no: store i64 0, ptr %original
define void @by_value(ptr %original) {
  call void @takes_a_copy(ptr byval(i64) %original)
  ret void
}

define void @forwards(ptr %address) {
  tail call void @use(ptr %address)
  ret void
}

; want: ^call void @use
define void @tail_marker_is_dropped() {
  %local = alloca i32
  call void @forwards(ptr %local)
  ret void
}

define i32 @scoped(ptr %address) {
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %value = load i32, ptr %address, !alias.scope !0
  ret i32 %value
}

; want 1: load i32, ptr %address, align 4$
define i32 @scopes_are_dropped(ptr %address) {
  %value = call i32 @scoped(ptr %address)
  ret i32 %value
}

define void @cleans_up() personality ptr @personality {
  invoke void @use(ptr null) to label %end unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
end:
  ret void
}

; want no: resume|@cleans_up
; want: ^cleanup$
define void @resume_reaches_the_handler() personality ptr @personality {
  invoke void @cleans_up() to label %end unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } catch ptr null
  br label %end
end:
  ret void
}

; want: landingpad
define void @takes_the_personality() {
  call void @cleans_up()
  ret void
}

define void @forbidden() noinline {
  ret void
}

define weak void @replaceable() {
  ret void
}

define void @recursive(i32 %depth) {
  %deeper = add i32 %depth, 1
  call void @recursive(i32 %deeper)
  ret void
}

; want 1: call void @recursive\(i32 1\)
define void @recursion_goes_one_level() {
  call void @recursive(i32 0)
  ret void
}

define void @jumps_back() {
  call i32 @setjmp(ptr null)
  ret void
}

define void @variadic(...) {
  call void @llvm.va_start.p0(ptr null)
  ret void
}

define void @dynamic(i32 %count) {
  %array = alloca i8, i32 %count
  call void @use(ptr %array)
  ret void
}

define void @computed(ptr %target) {
  indirectbr ptr %target, [label %end]
end:
  ret void
}

define void @needs_a_feature() "target-features"="+crc" {
  ret void
}

; want: call void @forbidden
; want: call void @replaceable
; want: call void @jumps_back
; want: call void \(...\) @variadic
; want: call void @dynamic
; want: call void @computed
; want: call void @needs_a_feature
; want: call void @forwards
define void @declined(i32 %count, ptr %target) {
  call void @forbidden()
  call void @replaceable()
  call void @jumps_back()
  call void (...) @variadic()
  call void @dynamic(i32 %count)
  call void @computed(ptr %target)
  call void @needs_a_feature()
  call void @forwards(ptr null) noinline
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
