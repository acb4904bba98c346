; check: opt -passes=tailcallelim

declare i32 @next(ptr)
declare i32 @setjmp(ptr) returns_twice

; want: %called = tail call
; want: ret i32 %called
define i32 @shared_return(i1 %condition) {
entry:
  br i1 %condition, label %then, label %end
then:
  %called = call i32 @next(ptr null)
  br label %end
end:
  %result = phi i32 [ %called, %then ], [ 0, %entry ]
  ret i32 %result
}

; want no: tail
define i32 @passes_a_local() {
  %local = alloca i32
  %result = call i32 @next(ptr %local)
  ret i32 %result
}

; want no: tail
define i32 @passes_its_copy(ptr byval(i32) %copy) {
  %result = call i32 @next(ptr %copy)
  ret i32 %result
}

; want no: tail
define i32 @frame_may_be_needed_again(ptr %buffer) {
  call i32 @setjmp(ptr %buffer)
  %result = call i32 @next(ptr null)
  ret i32 %result
}
