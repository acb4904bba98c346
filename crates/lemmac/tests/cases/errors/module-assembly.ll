; error: llc
source_filename = "module asm"
module asm ".globl entry"
