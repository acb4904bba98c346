; error: opt
declare <vscale x 4 x i32> @f()
