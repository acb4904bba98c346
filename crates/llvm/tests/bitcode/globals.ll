; Every property of a global and every form of constant. The module has no data layout.
source_filename = "some dir/\C3\A9.c"
module asm "nop"

%node = type { ptr, <{ i8, i32 }> }
%opaque = type opaque

$any = comdat any
$exact = comdat exactmatch
$largest = comdat largest
$unique = comdat nodeduplicate
$same = comdat samesize

@any = linkonce_odr hidden global i8 -128, comdat, align 2
@exact = weak_odr protected unnamed_addr constant i1 true, comdat
@largest = linkonce dllexport local_unnamed_addr global i64 -9223372036854775808, comdat
@unique = weak dso_local global i65 -2, section "one", comdat
@same = global i200 1267650600228229401496703205376, section "two", comdat($same), !note !0
@common = common global [3 x %node] zeroinitializer
@weak = extern_weak global %opaque
@imported = external dllimport global i32
@elsewhere = available_externally addrspace(3) externally_initialized global i32 undef
@general = thread_local global i32 poison
@dynamic = internal thread_local(localdynamic) global i32 1
@initial = external thread_local(initialexec) global i32
@local = private thread_local(localexec) global i32 2 "key"="value"
@0 = private constant [6 x i8] c"hello\00"
@1 = private constant [4 x i8] c"a b\00"
@2 = private constant [3 x i8] c"\FF\00\01"
@shorts = global [2 x i16] [i16 -1, i16 2]
@words = global [2 x float] [float 1.0, float -2.0]
@longs = global [2 x i64] [i64 -1, i64 4294967296]
@odd = global [2 x i24] [i24 1, i24 -2]
@brains = global [2 x bfloat] [bfloat 1.0, bfloat 2.0]
@lanes = global { <2 x double>, <4 x i32>, <2 x ptr> } { <2 x double> <double 1.0, double 2.0>, <4 x i32> splat (i32 7), <2 x ptr> <ptr @any, ptr null> }
@floats = global { half, x86_fp80, fp128, ppc_fp128 } { half 1.5, x86_fp80 0xKC000C90FDAA22168C235, fp128 0xL0123456789ABCDEF4000921FB54442D1, ppc_fp128 0xM400921FB54442D183CA1A62633145C07 }
@list = global %node { ptr getelementptr (i8, ptr @list, i64 -3), <{ i8, i32 }> <{ i8 1, i32 2 }> }
@ranged = global ptr getelementptr inbounds inrange(-8, 8) ([3 x %node], ptr @common, i32 0, i32 2)
@distance = global i32 trunc (i64 sub nsw (i64 ptrtoint (ptr @any to i64), i64 ptrtoint (ptr @list to i64)) to i32)
@varying = global ptr getelementptr nuw (i32, ptr inttoptr (i64 8 to ptr), i64 ptrtoint (ptr @any to i64))
@generic = global ptr addrspacecast (ptr addrspace(3) @elsewhere to ptr)
@llvm.used = appending global [1 x ptr] [ptr @any], section "llvm.metadata"

@alias = weak hidden unnamed_addr alias i32, getelementptr (i8, ptr @longs, i64 4)
@thread.alias = dso_local thread_local(initialexec) alias i32, ptr @general
@indirect = weak dso_local ifunc void (), ptr @resolver

define internal ptr @resolver() unnamed_addr section "code" comdat($any) align 32 {
  ret ptr getelementptr (i8, ptr @1, i64 1)
}

declare !note !0 extern_weak hidden preserve_mostcc void @far() local_unnamed_addr addrspace(1)

!named = !{!0, !1}
!empty = !{}
!0 = !{!"text\00", i128 -1, !1}
!1 = distinct !{}
