; Steps from pointers, their differences, and casts between pointers and integers.
; check: opt -passes=instcombine

; want 2: sub i64
define i64 @distance_between_two_steps(ptr %base, i64 %row, i64 %column) {
  %first = getelementptr inbounds i32, ptr %base, i64 %row
  %second = getelementptr inbounds i8, ptr %base, i64 %column
  %end = ptrtoint ptr %first to i64
  %start = ptrtoint ptr %second to i64
  %distance = sub i64 %end, %start
  ret i64 %distance
}
