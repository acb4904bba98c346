; error: llc
@one = global i8 1, section ".bss.own"
