; The attributes that have a number in bitcode, and the forms of those with packed values.

declare void @words_1() alwaysinline cold convergent disable_sanitizer_instrumentation fn_ret_thunk_extern inlinehint
declare void @words_2() hot minsize mustprogress naked nobuiltin nocallback nocf_check optsize
declare void @words_3() nocreateundeforpoison nodivergencesource noduplicate nofree noimplicitfloat noinline optnone
declare void @words_4() nomerge nonlazybind noprofile norecurse noredzone noreturn nosanitize_bounds optdebug
declare void @words_5() nosanitize_coverage nosync nounwind null_pointer_is_valid optforfuzzing presplitcoroutine
declare void @words_6() returns_twice safestack sanitize_address sanitize_alloc_token sanitize_hwaddress ssp
declare void @words_7() sanitize_memory sanitize_memtag sanitize_numerical_stability sanitize_realtime sspreq
declare void @words_8() sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack skipprofile sspstrong
declare void @words_9() speculatable speculative_load_hardening strictfp willreturn "key" "other key"="some value"
declare void @words_10() unnamed_addr coro_elide_safe coro_only_destroy_when_complete jumptable

declare noalias nonnull ptr @parameters_1(ptr inreg, ptr nest, ptr readnone, ptr readonly returned, ptr writeonly)
declare zeroext i8 @parameters_2(i8 signext, i8 noext, i8, ptr swiftself, ptr swiftasync, ptr dead_on_return)
declare void @parameters_3(ptr sret({ i8 }) dead_on_unwind writable, ptr byval([2 x i8]) alignstack(8), ptr byref(i9))
declare void @sizes(ptr align 65536 dereferenceable(5), ptr dereferenceable_or_null(8589934592)) alignstack(16)
declare void @llvm.prefetch.p0(ptr, i32 immarg, i32 immarg, i32 immarg)

declare ptr @allocates(i64, i64 allocalign) allockind("alloc,zeroed,aligned") allocsize(0,1) uwtable
declare ptr @resizes(ptr allocptr, i64) allockind("realloc,uninitialized") allocsize(1) uwtable(sync)
declare void @frees(ptr allocptr) allockind("free") vscale_range(2,8)

declare void @memory_1() memory(none)
declare void @memory_2() memory(read)
declare void @memory_3() memory(argmem: write, inaccessiblemem: readwrite)
declare void @memory_4() memory(readwrite, argmem: none, errnomem: write, target_mem0: none, target_mem1: read)

declare void @captures_1(ptr captures(none), ptr captures(address_is_null, read_provenance), ptr captures(provenance))
declare ptr @captures_2(ptr captures(ret: address, provenance), ptr captures(address, ret: none))
declare nofpclass(all) float @classes_1(float nofpclass(nan inf zero sub), float nofpclass(norm))
declare void @classes_2(float nofpclass(snan ninf nzero nsub nnorm), float nofpclass(qnan pinf pzero psub pnorm))
declare range(i8 1, -56) i8 @ranges(i64 range(i64 -9223372036854775808, 0), i128 range(i128 -1, 18446744073709551616))
declare void @initializes(ptr initializes((-4, 0), (8, 12)), i1 range(i1 0, 1))

define void @calls(ptr %p) {
  call void @words_2() builtin
  call void asm "", "*m"(ptr elementtype(i32) %p)
  ret void
}
