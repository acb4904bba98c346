; error: opt
declare target("spirv.Event") @f()
