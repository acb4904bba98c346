; Whatever is named "dead" goes, and the rest stays.
; expect: opt -passes=elim-avail-extern,globaldce

$group = comdat any

@llvm.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"
@listed = internal global i32 0
@table = global [1 x ptr] [ptr @in_table]
@dead_table = internal global [1 x ptr] [ptr @dead_in_table]
@in_group = linkonce_odr global i32 0, comdat($group)
@alias = alias void (), ptr @aliased

declare void @dead_declaration()

define internal void @in_table() {
  call void @group()
  call void @elsewhere()
  ret void
}

define internal void @dead_in_table() {
  call void @dead_in_table()
  ret void
}

define linkonce_odr void @group() comdat {
  ret void
}

define internal void @aliased() {
  ret void
}

define available_externally void @elsewhere() {
  call void @dead_declaration()
  ret void
}
