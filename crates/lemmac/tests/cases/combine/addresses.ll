; Steps from pointers, their differences, and casts between pointers and integers.
; check: opt -passes=instcombine

; want 2: sub nsw i64
define i64 @distance_between_two_steps(ptr %base, i64 %row, i64 %column) {
  %first = getelementptr inbounds i32, ptr %base, i64 %row
  %second = getelementptr inbounds i8, ptr %base, i64 %column
  %end = ptrtoint ptr %first to i64
  %start = ptrtoint ptr %second to i64
  %distance = sub i64 %end, %start
  ret i64 %distance
}

; want 1: sub nsw i64 %end, %start
define i64 @distance_in_elements(ptr %base, i64 %end, i64 %start) {
  %last = getelementptr inbounds i32, ptr %base, i64 %end
  %first = getelementptr inbounds i32, ptr %base, i64 %start
  %high = ptrtoint ptr %last to i64
  %low = ptrtoint ptr %first to i64
  %bytes = sub i64 %high, %low
  %count = ashr exact i64 %bytes, 2
  ret i64 %count
}

; want 1: getelementptr inbounds i8, ptr %base, i64 %bytes
define ptr @stride_undoes_an_exact_division(ptr %base, i64 %bytes) {
  %count = sdiv exact i64 %bytes, 12
  %element = getelementptr inbounds [3 x i32], ptr %base, i64 %count
  ret ptr %element
}

; want: ashr i64
define ptr @inexact_division_stays(ptr %base, i64 %bytes) {
  %count = ashr i64 %bytes, 2
  %element = getelementptr i32, ptr %base, i64 %count
  ret ptr %element
}

; want 1: getelementptr .*, ptr %base, i64 %end
define ptr @steps_cancel(ptr %base, i64 %start, i64 %end) {
  %first = getelementptr i32, ptr %base, i64 %start
  %count = sub i64 %end, %start
  %last = getelementptr i32, ptr %first, i64 %count
  ret ptr %last
}

; want: zext i32 %address to i64
; want no: inttoptr|ptrtoint
define i64 @step_from_an_integer(i32 %address, i64 %offset) {
  %base = inttoptr i32 %address to ptr
  %moved = getelementptr i8, ptr %base, i64 %offset
  %result = ptrtoint ptr %moved to i64
  ret i64 %result
}
