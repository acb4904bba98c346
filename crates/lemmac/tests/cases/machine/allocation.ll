; check: llc -O2
target triple = "aarch64-unknown-linux-gnu"

declare i64 @work(i64)
declare void @complain() cold

; Both phis share their registers with their next values, though those are computed first.
; want no: mov\s+x\d+, x
define i64 @no_copies_in_a_loop(i64 %start, i64 %count) {
entry:
  br label %loop
loop:
  %sum = phi i64 [ %start, %entry ], [ %more, %loop ]
  %left = phi i64 [ %count, %entry ], [ %fewer, %loop ]
  %fewer = add i64 %left, -3
  %more = add i64 %sum, %left
  %again = icmp sgt i64 %left, 7
  br i1 %again, label %loop, label %done
done:
  ret i64 %more
}

; want: mov\s+x19, x0
; want no: ldr
define i64 @saved_across_calls(i64 %kept) {
  %first = call i64 @work(i64 %kept)
  %second = call i64 @work(i64 %kept)
  %sum = add i64 %second, %kept
  ret i64 %sum
}

; want no: x19
define i64 @spilled_around_a_cold_call(i64 %kept, i1 %failed) {
entry:
  br i1 %failed, label %rare, label %done
rare:
  call void @complain()
  br label %done
done:
  %result = add i64 %kept, 1
  ret i64 %result
}

; want no: sp
define i64 @three_way_swap(i64 %a0, i64 %b0, i64 %c0, ptr %flag) {
entry:
  br label %loop
loop:
  %a = phi i64 [ %a0, %entry ], [ %b, %loop ]
  %b = phi i64 [ %b0, %entry ], [ %c, %loop ]
  %c = phi i64 [ %c0, %entry ], [ %a, %loop ]
  %again = load volatile i1, ptr %flag
  br i1 %again, label %loop, label %done
done:
  ret i64 %a
}
