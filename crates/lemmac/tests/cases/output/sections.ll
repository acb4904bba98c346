; expect: llc -O0
; Where each kind of variable goes, and what its symbol says.
$pair = comdat any
$unnamed_group = comdat any
$alone = comdat nodeduplicate

@data = global i32 7, align 4
@zeros = internal global [100 x i64] zeroinitializer, align 32
@padding_only = global { i32, [4 x i8] } { i32 0, [4 x i8] undef }, align 4
@read_only = hidden constant i16 -2, align 2
@read_only_zeros = protected constant [3 x i32] zeroinitializer, align 4
@relocated = weak_odr constant ptr @.str, align 8
@changed_outside = externally_initialized constant i32 1, align 4
@.str = private unnamed_addr constant [7 x i8] c"a\22b\5C\0A\FF\00", align 1
@two_strings = private unnamed_addr constant [4 x i8] c"a\00b\00", align 1
@has_identity = private constant [2 x i8] c"a\00", align 1
@thread_data = thread_local global i32 1, align 4
@thread_zeros = thread_local global i64 0, align 8
@tentative = common global [3 x i32] zeroinitializer, align 16
@pair = linkonce_odr global i32 1, comdat, align 4
@pair_guard = linkonce_odr global i64 0, comdat($pair), align 8
@member = linkonce global i8 1, comdat($unnamed_group), align 1
@alone = global i8 2, comdat, align 1
@own_writable = global i32 0, section "own section", align 1
@own_constant = constant i8 1, section "own section", align 1
@own_zeros = global i32 0, section ".bss.own", align 4
@note = constant i32 5, section ".note.own", align 4
@kept = internal global i8 3, align 1
@0 = global i8 4, align 1
@"\01exact" = private global i8 5, align 1
@"x0" = global i8 6, align 1
@"quote \22, \5C and é" = global i8 7, align 1

@elsewhere = available_externally constant i32 3
@never_used = external global i32
@maybe = extern_weak global i32
@inside = external hidden global i32
@"\01data" = external global i32
@uses = global [5 x ptr] [ptr @elsewhere, ptr @maybe, ptr @inside, ptr @"\01data", ptr @second_half], align 8

@second_half = internal alias [50 x i64], getelementptr (i8, ptr @zeros, i64 400)
@through_alias = weak alias i64, getelementptr (i8, ptr @second_half, i64 -8)
@thread_alias = thread_local alias i32, ptr @thread_data

@annotation = private constant [2 x i8] c"x\00", section "llvm.metadata"
@llvm.used = appending global [1 x ptr] [ptr @kept], section "llvm.metadata"
@llvm.compiler.used = appending global [1 x ptr] [ptr @never_used], section "llvm.metadata"
@llvm.global_ctors = appending global [3 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @start, ptr @pair },
  { i32, ptr, ptr } { i32 101, ptr @start, ptr null },
  { i32, ptr, ptr } { i32 102, ptr @start, ptr @elsewhere }
]

declare void @start()
