; error: opt
define i32 @f(i32 %x, i1 %c, ptr %p) personality ptr null {
entry:
  %pad = cleanuppad within none []
  ret i32 0
}
