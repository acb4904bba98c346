; Names that start with "hoisted" move to the entry, and those that start with "stays" do not.
; expect: opt -passes=loop-mssa(licm)

@total = global i32 0
@limit = global i32 0

declare void @may_exit() memory(none)

define void @arithmetic(i32 %x, i32 %y, ptr %out, i1 %again) {
entry:
  br label %loop
loop:
  %hoisted_division = udiv i32 %x, %y
  call void @may_exit()
  %hoisted_product = mul i32 %hoisted_division, %y
  %stays_division = udiv i32 %y, %hoisted_product
  %stays_offset = getelementptr i8, ptr %out, i64 4
  store i32 %stays_division, ptr %stays_offset
  br i1 %again, label %loop, label %end
end:
  ret void
}

define void @loads(ptr noalias %out, ptr %maybe_null, i1 %condition, i1 %again) {
entry:
  br label %loop
loop:
  br i1 %condition, label %then, label %latch
then:
  %stays_guarded = load i32, ptr %maybe_null
  %hoisted_global = load i32, ptr @limit, align 1
  %sum = add i32 %stays_guarded, %hoisted_global
  store i32 %sum, ptr %out
  br label %latch
latch:
  br i1 %again, label %loop, label %end
end:
  ret void
}

define void @overwritten(ptr %in, ptr %out, i1 %again) {
entry:
  br label %loop
loop:
  %stays = load i32, ptr %in
  %next = add i32 %stays, 1
  store i32 %next, ptr %out
  br i1 %again, label %loop, label %end
end:
  ret void
}

define void @carried_in_a_phi(i1 %again) {
entry:
  br label %loop
loop:
  %old = load i32, ptr @total
  %next = add i32 %old, 1
  store i32 %next, ptr @total
  br i1 %again, label %loop, label %end
end:
  ret void
}
