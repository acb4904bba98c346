; error: llc
target datalayout = "E-i64:64"
