; error: llc
; The line is found though this comment says: target triple
target triple = "z80-acme-none"
