; error: opt
%t = type opaque
@g = global { %t } zeroinitializer
