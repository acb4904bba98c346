; error: llc
@large = global { i8, [1099511627776 x i8] } { i8 1, [1099511627776 x i8] zeroinitializer }
