; Compares of pointers.
; check: opt -passes=instcombine
; run: opt -passes=instcombine

; want 1: icmp slt i64 %i, %j$
define i1 @elements_of_one_array(ptr %p, i64 %i, i64 %j) {
  %left = getelementptr inbounds i32, ptr %p, i64 %i
  %right = getelementptr inbounds i32, ptr %p, i64 %j
  %before = icmp ult ptr %left, %right
  ret i1 %before
}

; want: icmp ult ptr
define i1 @steps_that_may_wrap(ptr %p, i64 %i, i64 %j) {
  %left = getelementptr i8, ptr %p, i64 %i
  %right = getelementptr i8, ptr %p, i64 %j
  %before = icmp ult ptr %left, %right
  ret i1 %before
}

; want 1: icmp eq i64 %i, -4$
define i1 @step_back_to_the_base(ptr %p, i64 %i) {
  %first = getelementptr i8, ptr %p, i64 %i
  %second = getelementptr i8, ptr %first, i64 4
  %same = icmp eq ptr %second, %p
  ret i1 %same
}

; want 1: icmp ugt ptr %p, %q$
define i1 @one_step_from_two_bases(ptr %p, ptr %q, i64 %i) {
  %left = getelementptr inbounds i8, ptr %p, i64 %i
  %right = getelementptr inbounds i8, ptr %q, i64 %i
  %after = icmp ugt ptr %left, %right
  ret i1 %after
}

; want 1: icmp eq ptr %p, null$
define i1 @element_is_null(ptr %p, i64 %i) {
  %element = getelementptr inbounds i8, ptr %p, i64 %i
  %absent = icmp eq ptr %element, null
  ret i1 %absent
}

; want 1: icmp ult ptr %p, %q$
define i1 @addresses_of_two_pointers(ptr %p, ptr %q) {
  %left = ptrtoint ptr %p to i64
  %right = ptrtoint ptr %q to i64
  %before = icmp ult i64 %left, %right
  ret i1 %before
}

; want: icmp ult i32
define i1 @low_halves_of_addresses(ptr %p, ptr %q) {
  %left = ptrtoint ptr %p to i32
  %right = ptrtoint ptr %q to i32
  %before = icmp ult i32 %left, %right
  ret i1 %before
}

define void @show(ptr %p, ptr %q, i64 %i, i64 %j) {
  %elements_of_one_array = call i1 @elements_of_one_array(ptr %p, i64 %i, i64 %j)
  call void @print(i1 %elements_of_one_array)
  %steps_that_may_wrap = call i1 @steps_that_may_wrap(ptr %p, i64 %i, i64 %j)
  call void @print(i1 %steps_that_may_wrap)
  %step_back_to_the_base = call i1 @step_back_to_the_base(ptr %p, i64 %i)
  call void @print(i1 %step_back_to_the_base)
  %one_step_from_two_bases = call i1 @one_step_from_two_bases(ptr %p, ptr %q, i64 %i)
  call void @print(i1 %one_step_from_two_bases)
  %element_is_null = call i1 @element_is_null(ptr %p, i64 %i)
  call void @print(i1 %element_is_null)
  %addresses_of_two_pointers = call i1 @addresses_of_two_pointers(ptr %p, ptr %q)
  call void @print(i1 %addresses_of_two_pointers)
  ret void
}

define void @print(i1 %outcome) {
  %digit = select i1 %outcome, i32 49, i32 48
  call i32 @putchar(i32 %digit)
  ret void
}

define i32 @main() {
  %array = alloca [64 x i32]
  %low = getelementptr i32, ptr %array, i64 16
  %high = getelementptr i32, ptr %array, i64 32
  call void @show(ptr %low, ptr %high, i64 -4, i64 3)
  call void @show(ptr %high, ptr %low, i64 3, i64 -4)
  call void @show(ptr %low, ptr %low, i64 0, i64 0)
  call void @show(ptr %high, ptr %low, i64 -7, i64 -2)
  ret i32 0
}

declare i32 @putchar(i32)
