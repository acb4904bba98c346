; error: opt
%t = type { i32, [1 x %t] }
