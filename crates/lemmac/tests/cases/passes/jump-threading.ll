; check: opt -passes=jump-threading,simplifycfg

declare i32 @step()

; An error that was just tested is not tested again at the join.
; want no: icmp eq i32 %status
; want: icmp eq i32 %second, 0
define i32 @status_known_on_one_edge() {
entry:
  %first = call i32 @step()
  %failed = icmp ne i32 %first, 0
  br i1 %failed, label %join, label %go_on
go_on:
  %second = call i32 @step()
  br label %join
join:
  %status = phi i32 [ %first, %entry ], [ %second, %go_on ]
  %fine = icmp eq i32 %status, 0
  br i1 %fine, label %last, label %end
last:
  %third = call i32 @step()
  ret i32 %third
end:
  ret i32 %status
}

; want no: icmp sgt i32 %x, 5
define void @implied_on_both_edges(i32 %x) {
  %large = icmp sge i32 %x, 6
  br i1 %large, label %then, label %join
then:
  call i32 @step()
  br label %join
join:
  %again = icmp sgt i32 %x, 5
  br i1 %again, label %more, label %end
more:
  call i32 @step()
  br label %end
end:
  ret void
}

; want: phi i1 \[ true, %entry \]
define void @not_into_a_loop() {
entry:
  br label %header
header:
  %is_first = phi i1 [ true, %entry ], [ %is_odd, %latch ]
  br i1 %is_first, label %then, label %latch
then:
  call i32 @step()
  br label %latch
latch:
  %next = call i32 @step()
  %is_odd = trunc i32 %next to i1
  br label %header
}
