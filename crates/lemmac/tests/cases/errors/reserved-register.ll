; error: llc
define void @f() "target-features"="+neon,+reserve-x19" {
  ret void
}
