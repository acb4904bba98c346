; error: llc
@a = global i8 0
@narrow = global i16 ptrtoint (ptr @a to i16)
