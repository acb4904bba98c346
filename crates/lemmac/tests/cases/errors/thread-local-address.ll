; error: llc
@a = thread_local global i8 0
@address = global ptr @a
