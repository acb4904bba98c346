; What older releases write comes out as LLVM 22 spells it.
; expect: opt
%node = type { %node*, void (i8*, ...)*, float addrspace(3)* }

@weak = extern_weak global i32
@table = global [2 x %node] zeroinitializer
@cast = global i8* bitcast ([2 x %node]* @table to i8*)
@within = global %node* getelementptr ([2 x %node], [2 x %node]* @table, i32 0, inrange i32 1)

declare void @reads(i8* nocapture readonly) argmemonly readonly
declare void @pure() readnone
declare void @writes() #0
declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture)

define <2 x i32> @intrinsics(i32 %x, i8* %outside) {
  %slot = alloca i8
  call void @llvm.lifetime.start.p0i8(i64 1, i8* %slot)
  call void @llvm.lifetime.start.p0i8(i64 1, i8* %outside)
  %stack = call i8* @llvm.stacksave()
  call void @llvm.va_end(i8* %slot)
  %zeros = call i32 @llvm.cttz.i32(i32 %x)
  ret <2 x i32> <i32 1, i32 zext (i1 icmp ne (i32* @weak, i32* null) to i32)>
}

attributes #0 = { inaccessiblemem_or_argmemonly writeonly }
