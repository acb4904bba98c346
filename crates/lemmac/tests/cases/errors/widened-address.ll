; error: llc
@a = global i8 0
@widened = global ptr inttoptr (i32 ptrtoint (ptr @a to i32) to ptr)
