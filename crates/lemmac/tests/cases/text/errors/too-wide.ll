; error: opt
@g = global i8388608 0
