; check: opt -passes=sroa,instcombine

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

; want 0: ret i32 %x
define i32 @pointer_to_local(i32 %x) {
  %target = alloca i32
  %pointer = alloca ptr
  store ptr %target, ptr %pointer
  %address = load ptr, ptr %pointer
  store i32 %x, ptr %address
  %value = load i32, ptr %target
  ret i32 %value
}

; want 0: ret ptr %y
define ptr @chain_of_copies(i64 %x, ptr %y) {
  %first = alloca { i64, ptr }
  %second = alloca { i64, ptr }
  %third = alloca { i64, ptr }
  store i64 %x, ptr %first
  %in = getelementptr i8, ptr %first, i64 8
  store ptr %y, ptr %in
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %third, ptr %second, i64 16, i1 false)
  %out = getelementptr i8, ptr %third, i64 8
  %value = load ptr, ptr %out
  ret ptr %value
}

; want 1: bitcast float %x to i32
define i32 @union(float %x) {
  %slot = alloca float
  store float %x, ptr %slot
  %bits = load i32, ptr %slot
  ret i32 %bits
}

; want 0: ret i16 4660
define i16 @bytes_make_a_word() {
  %slot = alloca [2 x i8]
  %high = getelementptr i8, ptr %slot, i64 1
  store i8 52, ptr %slot
  store i8 18, ptr %high
  %word = load i16, ptr %slot
  ret i16 %word
}

; want 0: ret i32 16843009
define i32 @part_of_a_memset() {
  %slot = alloca [100 x i32]
  call void @llvm.memset.p0.i64(ptr %slot, i8 1, i64 400, i1 false)
  %element = getelementptr i32, ptr %slot, i64 7
  %value = load i32, ptr %element
  ret i32 %value
}

; want 1: extractvalue \[2 x i64\] %pair, 1
define i64 @aggregate_store([2 x i64] %pair) {
  %slot = alloca [2 x i64]
  store [2 x i64] %pair, ptr %slot
  %second = getelementptr i8, ptr %slot, i64 8
  %value = load i64, ptr %second
  ret i64 %value
}

; want 1: extractelement <4 x float> %vector, i64 2
define float @lane(<4 x float> %vector) {
  %slot = alloca <4 x float>
  store <4 x float> %vector, ptr %slot
  %third = getelementptr float, ptr %slot, i64 2
  %value = load float, ptr %third
  ret float %value
}

; want: alloca \[4 x i32\]
define i32 @variable_index(i64 %index) {
  %slot = alloca [4 x i32]
  store i32 1, ptr %slot
  %element = getelementptr i32, ptr %slot, i64 %index
  %value = load i32, ptr %element
  ret i32 %value
}
