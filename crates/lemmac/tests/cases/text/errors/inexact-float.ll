; error: opt
@g = global float 0.1
