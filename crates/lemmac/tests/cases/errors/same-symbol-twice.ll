; error: llc
@name = global i8 1
@"\01name" = global i8 2
