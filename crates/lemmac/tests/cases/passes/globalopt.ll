; check: opt -passes=globalopt,instcombine

@only_read = internal global [2 x i32] [i32 3, i32 4]
@written = internal global [2 x i32] [i32 3, i32 4]
@passed = internal global i32 3
@pointed_to = internal global i32 3
@pointer = global ptr @pointed_to
@exported = global i32 3

declare void @use(ptr)

define void @change(i64 %index) {
  %element = getelementptr i32, ptr @written, i64 %index
  store i32 0, ptr %element
  call void @use(ptr @passed)
  ret void
}

; want 0: ret i32 3
define i32 @folds() {
  %value = load i32, ptr @only_read
  ret i32 %value
}

; want: load i32, ptr @written
; want: load i32, ptr @passed
; want: load i32, ptr @pointed_to
; want: load i32, ptr @exported
define i32 @stay() {
  %first = load i32, ptr @written
  %second = load i32, ptr @passed
  %third = load i32, ptr @pointed_to
  %fourth = load i32, ptr @exported
  %left = mul i32 %first, %second
  %right = mul i32 %third, %fourth
  %all = mul i32 %left, %right
  ret i32 %all
}
