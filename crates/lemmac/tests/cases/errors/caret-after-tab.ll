; error: opt
define i32 @"é"(i32 %x) {
	%"ü" = add i32 %x, %missing
	ret i32 0
}
