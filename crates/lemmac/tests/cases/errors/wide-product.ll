; error: llc
define i9000 @square(i9000 %x) {
  %product = mul i9000 %x, %x
  ret i9000 %product
}
