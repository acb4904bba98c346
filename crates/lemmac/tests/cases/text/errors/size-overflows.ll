; error: opt
@g = global [4294967296 x [4294967296 x i64]] zeroinitializer
