; check: opt -passes=load-pre

declare void @may_exit() memory(none)

; want: phi i32
; want no: load
define i32 @on_both_sides(ptr %place, ptr %other, i1 %which) {
  br i1 %which, label %left, label %right
left:
  store i32 1, ptr %place
  br label %join
right:
  store i32 2, ptr %place
  br label %join
join:
  %result = load i32, ptr %place
  ret i32 %result
}

; want: phi i32
; want no: load
define i32 @below_the_join(ptr %place, i1 %which, i1 %is_wanted) {
  br i1 %which, label %left, label %right
left:
  store i32 1, ptr %place
  br label %join
right:
  store i32 2, ptr %place
  br label %join
join:
  br i1 %is_wanted, label %wanted, label %unwanted
wanted:
  %result = load i32, ptr %place
  ret i32 %result
unwanted:
  ret i32 0
}

; want: phi i32
define i32 @on_one_side(ptr %place, ptr %other, i1 %which) {
  br i1 %which, label %left, label %right
left:
  store i32 1, ptr %place
  br label %join
right:
  store i32 2, ptr %other
  br label %join
join:
  %result = load i32, ptr %place
  ret i32 %result
}

; want no: phi
define i32 @overwritten(ptr %place, ptr %other, i1 %which) {
  br i1 %which, label %left, label %right
left:
  store i32 1, ptr %place
  br label %join
right:
  store i32 2, ptr %place
  br label %join
join:
  store i32 3, ptr %other
  %result = load i32, ptr %place
  ret i32 %result
}

; want no: phi
define i32 @other_size(ptr %place, ptr %other, i1 %which) {
  br i1 %which, label %left, label %right
left:
  store i16 1, ptr %place
  br label %join
right:
  store i16 2, ptr %place
  br label %join
join:
  %result = load i32, ptr %place
  ret i32 %result
}

; want no: phi
define i32 @may_not_run(ptr %place, ptr %other, i1 %which) {
  br i1 %which, label %left, label %right
left:
  store i32 1, ptr %place
  br label %join
right:
  store i32 2, ptr %other
  br label %join
join:
  call void @may_exit()
  %result = load i32, ptr %place
  ret i32 %result
}

; want: phi i32
; want no: range
define i32 @promise_is_dropped(ptr %place, ptr %other, i1 %which) {
  br i1 %which, label %left, label %right
left:
  %small = load i32, ptr %place, !range !0
  br label %join
right:
  store i32 2, ptr %place
  br label %join
join:
  %result = load i32, ptr %place
  ret i32 %result
}

!0 = !{i32 0, i32 4}
