; check: opt -passes=mem2reg

declare void @use(ptr)
declare void @llvm.lifetime.start.p0(ptr)

; want 0: ret i32 %x
define i32 @straight(i32 %x) {
  %slot = alloca i32
  store i32 1, ptr %slot
  store i32 %x, ptr %slot
  %value = load i32, ptr %slot
  ret i32 %value
}

; The variable that is never read after the join gets no phi.
; want 3: phi i32 \[ 1, %entry \], \[ 2, %then \]
define i32 @join(i1 %condition) {
entry:
  %read = alloca i32
  %unread = alloca i32
  store i32 1, ptr %read
  store i32 3, ptr %unread
  br i1 %condition, label %then, label %end
then:
  store i32 2, ptr %read
  store i32 4, ptr %unread
  br label %end
end:
  %value = load i32, ptr %read
  ret i32 %value
}

; want: phi i32 \[ undef, %entry \], \[ %next, %loop \]
define void @read_before_the_only_store(i1 %again) {
entry:
  %slot = alloca i32
  br label %loop
loop:
  %old = load i32, ptr %slot
  %next = add i32 %old, 1
  store i32 %next, ptr %slot
  br i1 %again, label %loop, label %end
end:
  ret void
}

; want no: phi
define i32 @lifetime_ends_the_old_value(i1 %again) {
entry:
  %slot = alloca i32
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %slot)
  %old = load i32, ptr %slot
  store i32 1, ptr %slot
  br i1 %again, label %loop, label %end
end:
  ret i32 %old
}

; want: %passed = alloca
; want: %volatile = alloca
; want: %stored = alloca
define i32 @stay_in_memory(ptr %out) {
  %passed = alloca i32
  %volatile = alloca i32
  %stored = alloca ptr
  call void @use(ptr %passed)
  store ptr %stored, ptr %out
  %value = load volatile i32, ptr %volatile
  ret i32 %value
}
