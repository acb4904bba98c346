; expect: llc -O2
target triple = "aarch64-unknown-linux-gnu"

declare i64 @work(i64)

; The path that makes no call builds no frame.
define i64 @early_return(i64 %key) {
entry:
  %is_zero = icmp eq i64 %key, 0
  br i1 %is_zero, label %done, label %slow
slow:
  %found = call i64 @work(i64 %key)
  %sum = add i64 %found, %key
  br label %done
done:
  %result = phi i64 [ %key, %entry ], [ %sum, %slow ]
  ret i64 %result
}

; The constant is made before the loop, the loop ends in its test, and the product is made only where it is used.
define i64 @motion(ptr %p, i64 %factor) {
entry:
  br label %test
test:
  %value = load volatile i64, ptr %p
  %product = mul i64 %value, %factor
  %is_negative = icmp slt i64 %value, 0
  br i1 %is_negative, label %done, label %body
body:
  store volatile i64 12345, ptr %p
  br label %test
done:
  ret i64 %product
}

; Each handler has its own indirect jump.
define void @dispatch(ptr %code, ptr %out) {
entry:
  br label %next
next:
  %target = load volatile ptr, ptr %code
  indirectbr ptr %target, [label %first, label %second, label %stop]
first:
  store volatile i8 0, ptr %out
  br label %next
second:
  store volatile i16 0, ptr %out
  br label %next
stop:
  ret void
}
