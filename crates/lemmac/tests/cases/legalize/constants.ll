; Constants that take instructions, pointers inside constants, and library mathematics on vectors.
; run: llc -O0
; run: llc -O2
target triple = "aarch64-unknown-linux-gnu"

@table = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@own = thread_local global [2 x i32] [i32 50, i32 60]
@format = constant [5 x i8] c"%ld\0A\00"

define void @show(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret void
}

define void @show_at(ptr %address) {
  %number = load i32, ptr %address
  %wide = sext i32 %number to i64
  call void @show(i64 %wide)
  ret void
}

define { ptr, i64 } @pair(i1 %which) {
  %pair = select i1 %which, { ptr, i64 } { ptr getelementptr (i8, ptr @table, i64 8), i64 xor (i64 ptrtoint (ptr @table to i64), i64 1) }, { ptr, i64 } zeroinitializer
  ret { ptr, i64 } %pair
}

define i32 @main(i32 %count) {
entry:
  switch i32 %count, label %other [i32 1, label %merge  i32 2, label %merge]
other:
  br label %merge
merge:
  %own = phi ptr [getelementptr (i8, ptr @own, i64 4), %entry], [getelementptr (i8, ptr @own, i64 4), %entry], [null, %other]
  call void @show_at(ptr %own)
  call void @show(i64 sub (i64 ptrtoint (ptr getelementptr (i32, ptr @table, i64 3) to i64), i64 ptrtoint (ptr @table to i64)))

  %moved = getelementptr i32, <2 x ptr> <ptr @table, ptr getelementptr (i8, ptr @table, i64 4)>, <2 x i8> <i8 0, i8 2>
  %lane = extractelement <2 x ptr> %moved, i32 %count
  call void @show_at(ptr %lane)

  %pair = call { ptr, i64 } @pair(i1 true)
  %address = extractvalue { ptr, i64 } %pair, 0
  call void @show_at(ptr %address)
  %partial = insertvalue { ptr, i64 } zeroinitializer, i64 7, 1
  %null = extractvalue { ptr, i64 } %partial, 0
  %null_bits = ptrtoint ptr %null to i64
  call void @show(i64 %null_bits)

  %real = sitofp i32 %count to double
  %reals = insertelement <2 x double> <double 0.0, double 40.5>, double %real, i32 0
  %powers = call <2 x double> @llvm.powi.v2f64.i32(<2 x double> %reals, i32 3)
  %split = call { <2 x double>, <2 x i32> } @llvm.frexp.v2f64.v2i32(<2 x double> %powers)
  %exponents = extractvalue { <2 x double>, <2 x i32> } %split, 1
  %packed = bitcast <2 x i32> %exponents to i64
  call void @show(i64 %packed)
  %power = extractelement <2 x double> %powers, i32 1
  %parts = call { double, double } @llvm.modf.f64(double %power)
  %whole = extractvalue { double, double } %parts, 1
  %rounded = call i64 @llvm.lround.i64.f64(double %whole)
  call void @show(i64 %rounded)
  ret i32 0
}

declare i32 @printf(ptr, ...)
declare <2 x double> @llvm.powi.v2f64.i32(<2 x double>, i32)
declare { <2 x double>, <2 x i32> } @llvm.frexp.v2f64.v2i32(<2 x double>)
declare { double, double } @llvm.modf.f64(double)
declare i64 @llvm.lround.i64.f64(double)
