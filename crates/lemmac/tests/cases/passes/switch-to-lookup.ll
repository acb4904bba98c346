; expect: opt -passes=switch-to-lookup,simplifycfg

define i32 @hole_takes_the_default(i8 %x) {
entry:
  switch i8 %x, label %end [ i8 -1, label %ten  i8 0, label %twenty  i8 2, label %ten  i8 3, label %thirty ]
ten:
  br label %end
twenty:
  br label %end
thirty:
  br label %end
end:
  %result = phi i32 [ 99, %entry ], [ 10, %ten ], [ 20, %twenty ], [ 30, %thirty ]
  ret i32 %result
}

define i32 @hole_without_a_constant(i8 %x, i32 %default) {
entry:
  switch i8 %x, label %end [ i8 -1, label %ten  i8 0, label %twenty  i8 2, label %ten  i8 3, label %twenty ]
ten:
  br label %end
twenty:
  br label %end
end:
  %result = phi i32 [ %default, %entry ], [ 10, %ten ], [ 20, %twenty ]
  ret i32 %result
}
