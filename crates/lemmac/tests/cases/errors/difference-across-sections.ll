; error: llc
@a = external global i8
@b = external global i8
@difference = global i64 sub (i64 ptrtoint (ptr @a to i64), i64 ptrtoint (ptr @b to i64))
