; expect: opt -passes=function-attrs

@global = global i32 0

declare void @unknown()

define void @writes_argument(ptr %address) {
  store i32 0, ptr %address
  ret void
}

define void @writes_own_frame() {
  %local = alloca i32
  call void @writes_argument(ptr %local)
  ret void
}

define void @writes_anywhere() {
  call void @writes_argument(ptr @global)
  ret void
}

define i32 @reads_in_a_cycle() {
  %value = call i32 @reads()
  ret i32 %value
}

define i32 @reads() {
  call i32 @reads_in_a_cycle()
  %value = load i32, ptr @global
  ret i32 %value
}

define void @does_anything() {
  call void @unknown()
  ret void
}

define linkonce_odr void @another_copy_may_differ() {
  ret void
}
