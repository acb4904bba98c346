; Selects that depend on memory or on `undef`.
; check: opt -passes=instcombine

; want 1: load i8, ptr %address
define i8 @null_is_not_read(i1 %chooses, ptr %address) {
  %chosen = select i1 %chooses, ptr null, ptr %address
  %read = load i8, ptr %chosen
  ret i8 %read
}

; want: select
define i8 @valid_null_is_read(i1 %chooses, ptr %address) null_pointer_is_valid {
  %chosen = select i1 %chooses, ptr null, ptr %address
  %read = load i8, ptr %chosen
  ret i8 %read
}

@three = constant i8 3

; want: select i1 %chooses, i8 3, i8 %value
define i8 @both_contents_are_known(i1 %chooses, ptr %address, i8 %value) {
  store i8 %value, ptr %address
  %chosen = select i1 %chooses, ptr @three, ptr %address
  %read = load i8, ptr %chosen
  ret i8 %read
}

; want: load
define i8 @one_may_be_overwritten(i1 %chooses, ptr %first, ptr %second) {
  store i8 1, ptr %first
  store i8 2, ptr %second
  %chosen = select i1 %chooses, ptr %first, ptr %second
  %read = load i8, ptr %chosen
  ret i8 %read
}

; want: ret i32 %read
define i32 @exchange_read_what_it_expected(ptr %address, i32 %expected, i32 %new) {
  %pair = cmpxchg ptr %address, i32 %expected, i32 %new seq_cst seq_cst
  %read = extractvalue { i32, i1 } %pair, 0
  %succeeded = extractvalue { i32, i1 } %pair, 1
  %chosen = select i1 %succeeded, i32 %expected, i32 %read
  ret i32 %chosen
}

; want: ret i8 -128
define i8 @undef_is_the_least(i8 %x) {
  %least = call i8 @llvm.smin.i8(i8 undef, i8 %x)
  ret i8 %least
}
