; Constant globals, addresses, and the intrinsics and library calls that fold.
; check: opt -passes=gvn

@table = constant { i8, [2 x i16], ptr } { i8 1, [2 x i16] [i16 2, i16 3], ptr @text }
@text = constant [6 x i8] c"hello\00"
@replaceable = weak constant i32 1
@absent = extern_weak global i32

declare i64 @strlen(ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @pure(i32) memory(none)

; want: ret i32 196610$
define i32 @across_elements() {
  %v = load i32, ptr getelementptr (i8, ptr @table, i64 2), align 2
  ret i32 %v
}

; want: ret i64 3$
define i64 @length_through_a_table() {
  %field = getelementptr { i8, [2 x i16], ptr }, ptr @table, i64 0, i32 2
  %start = load ptr, ptr %field
  %rest = getelementptr i8, ptr %start, i64 2
  %length = call i64 @strlen(ptr %rest)
  ret i64 %length
}

; want: call i64 @strlen
define i64 @not_a_builtin() {
  %length = call i64 @strlen(ptr @text) nobuiltin
  ret i64 %length
}

; want: load i32
define i32 @linker_may_replace_it() {
  %v = load i32, ptr @replaceable
  ret i32 %v
}

; want: icmp eq i32 %\w+, 1819043176$
define i1 @short_memcmp(ptr %p) {
  %order = call i32 @memcmp(ptr %p, ptr @text, i64 4)
  %same = icmp eq i32 %order, 0
  ret i1 %same
}

; want: icmp eq ptr @absent, null
define i1 @weak_may_be_null() {
  %missing = icmp eq ptr null, @absent
  %never = icmp eq ptr @text, null
  %either = or i1 %missing, %never
  ret i1 %either
}

; want: ret i64 14$
define i64 @difference_of_steps(ptr %p) {
  %a = getelementptr inbounds i32, ptr %p, i64 3
  %b = getelementptr inbounds i16, ptr %a, i64 1
  %end = ptrtoint ptr %b to i64
  %start = ptrtoint ptr %p to i64
  %distance = sub i64 %end, %start
  ret i64 %distance
}

; want: ret i64 12$
define i64 @known_size() {
  %local = alloca [4 x i32]
  %second = getelementptr i32, ptr %local, i64 1
  %size = call i64 @llvm.objectsize.i64.p0(ptr %second, i1 false, i1 true, i1 false)
  ret i64 %size
}

; want: ret i64 -1$
define i64 @unknown_size_and_constness(ptr %p, i32 %x) {
  %size = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
  %known = call i1 @llvm.is.constant.i32(i32 %x)
  %result = select i1 %known, i64 0, i64 %size
  ret i64 %result
}

; want: ret i32 0$
define i32 @same_call_twice(i32 %x) {
  %a = call i32 @pure(i32 %x)
  %b = call i32 @pure(i32 %x)
  %difference = sub i32 %a, %b
  ret i32 %difference
}

; want: ret i32 %x$
define i32 @inserted_member_and_lane(i32 %x, i64 %y) {
  %one = insertelement <4 x i32> poison, i32 %x, i64 0
  %all = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
  %lane = extractelement <4 x i32> %all, i64 3
  %a = insertvalue { i32, i64 } poison, i32 %lane, 0
  %b = insertvalue { i32, i64 } %a, i64 %y, 1
  %v = extractvalue { i32, i64 } %b, 0
  ret i32 %v
}

; C initializes bit-fields so.
; want: ret i8 5$
define i8 @masked_undef() {
  %cleared = and i8 undef, -8
  %set = or i8 %cleared, 5
  ret i8 %set
}
