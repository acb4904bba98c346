; Debug records, and the calls that stood for them before LLVM 19.
; expect: opt
@counter = global i32 0, !dbg !10

define i32 @f(i32 %x) !dbg !4 {
  %slot = alloca i32, align 4
    #dbg_declare(ptr %slot, !7, !DIExpression(), !9)
  call void @llvm.dbg.value(metadata i32 %x, metadata !7, metadata !DIExpression()), !dbg !9
  %sum = add i32 %x, 1, !dbg !DILocation(line: 3, column: 7, scope: !4)
    #dbg_value(!DIArgList(i32 %x, i32 %sum), !7,
               !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !9)
    #dbg_value(!{}, !7, !DIExpression(), !9)
    #dbg_label(!12, !9)
  ret i32 %sum, !dbg !9
}

declare void @llvm.dbg.value(metadata, metadata, metadata)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, isOptimized: true, emissionKind: FullDebug, globals: !{!10})
!1 = !DIFile(filename: "a (1).c", directory: ";")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !5, flags: DIFlagPrototyped | DIFlagArtificial,
                            spFlags: DISPFlagDefinition, unit: !0, templateParams: !{!13}, declaration: null)
!5 = !DISubroutineType(types: !{!8, null})
!7 = !DILocalVariable(name: "n", scope: !4, file: !1, line: 2, type: !8)
!8 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!9 = !DILocation(line: 2, scope: !4)
!10 = !DIGlobalVariableExpression(var: !11, expr: !DIExpression(DW_OP_constu, 18446744073709551615, DW_OP_stack_value))
!11 = distinct !DIGlobalVariable(name: "counter", scope: !0, type: !8, isLocal: false, isDefinition: true)
!12 = !DILabel(scope: !4, name: "out", file: !1, line: 4)
!13 = !DITemplateValueParameter(name: "N", type: !8, value: i32 -3)
