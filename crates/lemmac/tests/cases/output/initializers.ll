; run: llc -O0
; run: compile -O2
; link: lld pie, gnu pie, gnu static
; Prints the bytes of every kind of constant, and follows every kind of address.
target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"

%numbers = type {
  i1, i24, i59, i128, i200, half, bfloat, float, double, fp128, <{ i8, i32 }>, [3 x i16], [2 x double], [2 x i24],
  [0 x i32], <3 x i32>, <4 x i16>, <2 x float>, <8 x i1>, <8 x i3>, <4 x i6>, i64, ptr, i64
}

@numbers = constant %numbers {
  i1 true, i24 -2, i59 -3, i128 -1339673755198158349044581307228491536, i200 -5, half 1.5, bfloat 2.5, float -0.0,
  double 0x400921FB54442D18, fp128 0xL0123456789ABCDEF4000921FB54442D1, <{ i8, i32 }> <{ i8 1, i32 2 }>,
  [3 x i16] [i16 3, i16 4, i16 -5], [2 x double] [double 1.0, double 2.0], [2 x i24] [i24 -1, i24 6],
  [0 x i32] zeroinitializer, <3 x i32> <i32 7, i32 poison, i32 9>, <4 x i16> splat (i16 258), <2 x float> splat (float 1.0),
  <8 x i1> <i1 1, i1 0, i1 1, i1 1, i1 0, i1 0, i1 0, i1 1>, <8 x i3> <i3 1, i3 2, i3 7, i3 4, i3 5, i3 6, i3 7, i3 3>,
  <4 x i6> splat (i6 -3),
  i64 ptrtoint (ptr getelementptr ({ i8, i64 }, ptr null, i64 3) to i64),
  ptr inttoptr (i32 -1 to ptr),
  i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @letters, i64 5) to i64), i64 ptrtoint (ptr @letters to i64))
}

@letters = global [27 x i8] c"abcdefghijklmnopqrstuvwxyz\00"
@merged = private unnamed_addr constant [7 x i8] c"merged\00", align 1
@suffix = private unnamed_addr constant [4 x i8] c"ged\00", align 1
@middle = alias i8, getelementptr (i8, ptr @letters, i64 13)

@absolute = constant { ptr, <2 x ptr>, i64, ptr, ptr } {
  ptr getelementptr ([27 x i8], ptr @letters, i64 1, i64 -4),
  <2 x ptr> <ptr @suffix, ptr getelementptr (i8, ptr @merged, i64 2)>,
  i64 add (i64 ptrtoint (ptr @letters to i64), i64 20),
  ptr getelementptr (i8, ptr @middle, i64 5),
  ptr @puts
}

@relative = private constant { i32, i32, i64 } {
  i32 trunc (i64 sub (i64 ptrtoint (ptr @merged to i64), i64 ptrtoint (ptr @relative to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @merged, i64 4) to i64), i64 ptrtoint (ptr @relative to i64)) to i32),
  i64 sub (i64 ptrtoint (ptr @suffix to i64), i64 ptrtoint (ptr @relative to i64))
}

@hex = private constant [6 x i8] c"%02x\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)

define void @follow(i64 %offset) noinline {
  %slot = getelementptr i8, ptr @absolute, i64 %offset
  %text = load volatile ptr, ptr %slot
  %print = load volatile ptr, ptr getelementptr (i8, ptr @absolute, i64 48)
  call i32 %print(ptr %text)
  ret void
}

define void @follow_relative(i64 %offset) noinline {
  %slot = getelementptr i8, ptr @relative, i64 %offset
  %distance = load volatile i32, ptr %slot
  %text = getelementptr i8, ptr @relative, i32 %distance
  call i32 @puts(ptr %text)
  %same = call ptr @llvm.load.relative.i64(ptr @relative, i64 %offset)
  call i32 @puts(ptr %same)
  ret void
}

define i32 @main() {
entry:
  br label %loop
loop:
  %place = phi ptr [ @numbers, %entry ], [ %next, %loop ]
  %byte = load volatile i8, ptr %place
  %word = zext i8 %byte to i32
  call i32 (ptr, ...) @printf(ptr @hex, i32 %word)
  %next = getelementptr i8, ptr %place, i64 1
  %more = icmp ne ptr %next, getelementptr (%numbers, ptr @numbers, i64 1)
  br i1 %more, label %loop, label %done
done:
  call void @follow(i64 0)
  call void @follow(i64 16)
  call void @follow(i64 24)
  call void @follow(i64 32)
  call void @follow(i64 40)
  call void @follow_relative(i64 0)
  call void @follow_relative(i64 4)
  call void @follow_relative(i64 8)
  ret i32 0
}
