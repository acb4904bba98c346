; check: opt -passes=loop-unroll,instcombine,dce
target triple = "aarch64-unknown-linux-gnu"

; The fourth copy reads at a constant offset from a pointer.
; want: phi ptr
; want: getelementptr i8, ptr %.*, i64 12$
define i32 @sum(ptr %array, i32 %count) {
entry:
  br label %loop
loop:
  %index = phi i32 [0, %entry], [%next, %loop]
  %total = phi i32 [0, %entry], [%sum, %loop]
  %place = getelementptr i32, ptr %array, i32 %index
  %element = load i32, ptr %place
  %sum = add i32 %total, %element
  %next = add nsw i32 %index, 1
  %goes_on = icmp slt i32 %next, %count
  br i1 %goes_on, label %loop, label %done
done:
  ret i32 %sum
}

; The index may wrap, so its address has no stride.
; want no: phi ptr
define i32 @wraps(ptr %array, i32 %start, i32 %end) {
entry:
  br label %loop
loop:
  %index = phi i32 [%start, %entry], [%next, %loop]
  %place = getelementptr i32, ptr %array, i32 %index
  store i32 1, ptr %place
  %next = add i32 %index, 1
  %goes_on = icmp ne i32 %next, %end
  br i1 %goes_on, label %loop, label %done
done:
  ret i32 0
}
