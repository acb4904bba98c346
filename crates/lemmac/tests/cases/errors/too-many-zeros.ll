; error: llc
@large = global [1125899906842624 x i8] zeroinitializer
