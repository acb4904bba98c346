; check: opt -passes=ipsccp
@table = global ptr @escapes
@record = global i32 0

; want: add i32 7, %varies
define internal i32 @local(i32 %same, i32 %varies) {
  %sum = add i32 %same, %varies
  ret i32 %sum
}

; want: ret i32 %argument
define i32 @visible(i32 %argument) {
  ret i32 %argument
}

; want: ret i32 %argument
define internal i32 @escapes(i32 %argument) {
  ret i32 %argument
}

; want: ret i32 %argument
define internal i32 @passed_on(i32 %argument) {
  ret i32 %argument
}

; want: store i32 1, ptr %copy
define internal void @by_value(ptr byval(i32) %copy) {
  store i32 1, ptr %copy
  ret void
}

define ptr @caller() {
  call i32 @local(i32 7, i32 1)
  call i32 @local(i32 7, i32 2)
  call i32 @visible(i32 3)
  call i32 @escapes(i32 3)
  call i32 @passed_on(i32 3)
  call void @by_value(ptr byval(i32) @record)
  ret ptr @passed_on
}
