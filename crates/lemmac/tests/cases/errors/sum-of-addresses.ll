; error: llc
@a = global i8 0
@sum = global i64 add (i64 ptrtoint (ptr @a to i64), i64 ptrtoint (ptr @a to i64))
