; error: opt
@g = external global %missing
