; check: opt -passes=sroa,instcombine
target datalayout = "E"

; want 0: ret i16 13330
define i16 @bytes_make_a_word() {
  %slot = alloca [2 x i8]
  %low = getelementptr i8, ptr %slot, i64 1
  store i8 52, ptr %slot
  store i8 18, ptr %low
  %word = load i16, ptr %slot
  ret i16 %word
}
