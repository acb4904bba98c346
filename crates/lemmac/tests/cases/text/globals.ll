; Every kind of global, and what can be said about it.
; expect: opt
source_filename = "a \22b\22.c"
target triple = "x86_64-unknown-linux-gnu"
target datalayout = "e-p1:32:32-i64:64-s0:64:64"
module asm "first"
module asm "second\09line"

$own = comdat any
$"shared name" = comdat nodeduplicate
$unused = comdat largest

@own = linkonce_odr hidden unnamed_addr constant %later zeroinitializer, comdat, align 16
@0 = private global i8 1, section "bytes", comdat($"shared name"), !note !0
@7 = internal thread_local(initialexec) global ptr @0
@"with space\22" = weak dso_local thread_local local_unnamed_addr global i32 0 #0
@far = addrspace(1) externally_initialized global i16 -1
@outside = external dllimport global %hidden
@maybe = extern_weak protected global i8
@shared = common global [2 x i8] zeroinitializer
@llvm.used = appending global [1 x ptr] [ptr @second_name], section "llvm.metadata"
@second_name = alias i8, ptr @0
@inside = internal alias i8, getelementptr (%later, ptr @own, i32 0, i32 1)
@chosen = ifunc void (), ptr @choose

%later = type { i8, %0, %"odd name" }
%0 = type <{ i8, i64 }>
%"odd name" = type {}
%hidden = type opaque
%never_used = type { i1 }
%word = type i32

declare !note !0 extern_weak noalias align 8 ptr @allocate(i64 noundef, ...) allocsize(0) "a"="b"
declare cc 33 void @numbered(ptr byval(%later) align 4, %word signext, i32 range(i32 0,   4)) #1 #2

define internal coldcc ptr @choose() unnamed_addr #1 section "code" comdat($own) align 32 !note !0 {
  ret ptr @allocate
}

attributes #0 = { "bss-section"="zeros" }
attributes #1 = { nounwind uwtable(sync) alignstack=16 memory(argmem: read) "flag" }
attributes #2 = { cold }

!named = !{!0}
!named = !{!1}
!0 = !{!"text\00", i32 1, null, !{ptr @0}, !1}
!1 = distinct !{!1}
!2 = !{!"unreachable"}

^0 = module: (path: "a.o", hash: (0, 0, 0, 0, 0))
^1 = blockcount: 1
