"""Generators of IR in shapes on which compilers stall. Each takes a size, and its text grows in step with it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

CPU = "aarch64-unknown-linux-gnu"
GPU = "amdgcn-amd-amdhsa"

KERNEL = """define amdgpu_kernel void @kernel(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
entry:
%id = call i32 @llvm.amdgcn.workitem.id.x()
%source = getelementptr i32, ptr addrspace(1) %in, i32 %id
%place = getelementptr i32, ptr addrspace(1) %out, i32 %id
%v0 = load i32, ptr addrspace(1) %source"""
DEBUG_UNIT = """!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "huge.c", directory: "")
!3 = distinct !DISubprogram(name: "f", file: !2, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!6 = distinct !DISubprogram(name: "inlined", file: !2, type: !4, spFlags: DISPFlagDefinition, unit: !0)"""

Generator = Callable[[int], Iterable[str]]


@dataclass(frozen=True)
class Shape:
    generate: Generator
    size: int
    triple: str


SHAPES: dict[str, Shape] = {}


def shape(size: int, triple: str = CPU) -> Callable[[Generator], Generator]:
    def register(generate: Generator) -> Generator:
        SHAPES[generate.__name__] = Shape(generate, size, triple)
        return generate

    return register


def load(step: int) -> str:
    address = f"%p{step} = getelementptr i32, ptr addrspace(1) %source, i32 {32 * step + 32}"
    return f"{address}\n%a{step} = load i32, ptr addrspace(1) %p{step}"


def mix(step: int, other: str, kind: str = "i32") -> str:
    return f"%m{step} = mul {kind} %v{step}, {2 * step + 33}\n%v{step + 1} = xor {kind} %m{step}, {other}"


def store_result(size: int) -> str:
    return f"store i32 %v{size}, ptr addrspace(1) %place\nret void\n}}"


@shape(2000, GPU)
def kernel_block(size: int) -> Iterable[str]:
    """One unrolled block of loads and arithmetic."""
    return [KERNEL, *(f"{load(step)}\n{mix(step, f'%a{step}')}" for step in range(size)), store_result(size)]


@shape(400, GPU)
def kernel_live_values(size: int) -> Iterable[str]:
    """Loaded values that are all live at once, so that most of them spill."""
    yield KERNEL
    yield from (load(step) for step in range(size))
    yield "store i32 0, ptr addrspace(1) %in"
    yield from (mix(step, f"%a{size - 1 - step}") for step in range(size))
    yield store_result(size)


@shape(500, GPU)
def kernel_branches(size: int) -> Iterable[str]:
    """Divergent branches, one after another."""
    yield KERNEL + "\nbr label %join0\njoin0:"
    for step in range(size):
        yield f"%c{step} = icmp ult i32 %v{step}, {step + 9}\nbr i1 %c{step}, label %then{step}, label %join{step + 1}"
        yield f"then{step}:\n{load(step)}\nbr label %join{step + 1}\njoin{step + 1}:"
        yield f"%w{step} = phi i32 [%a{step}, %then{step}], [%id, %join{step}]\n{mix(step, f'%w{step}')}"
    yield store_result(size)


@shape(300, GPU)
def kernel_exits(size: int) -> Iterable[str]:
    """Divergent exits to one block."""
    yield KERNEL + "\nbr label %b0"
    for step in range(size):
        yield f"b{step}:\n{load(step)}\n{mix(step, f'%a{step}')}\n%c{step} = icmp eq i32 %v{step + 1}, %id"
        yield f"br i1 %c{step}, label %end, label %b{step + 1}"
    yield f"b{size}:\nbr label %end\nend:"
    yield f"%v{size + 1} = phi i32 " + ", ".join(f"[%v{step}, %b{step}]" for step in range(size + 1))
    yield store_result(size + 1)


@shape(1000)
def landing_pads(size: int) -> Iterable[str]:
    """Objects built one after another, each with a pad that destroys it and all before it."""
    yield "declare i32 @__gxx_personality_v0(...)\ndeclare ptr @build(i64)\ndeclare void @destroy(ptr) nounwind"
    yield "define void @f() personality ptr @__gxx_personality_v0 {\n%thrown = alloca {ptr, i32}\nbr label %b0"
    for step in range(size):
        yield f"b{step}:\n%o{step} = invoke ptr @build(i64 {step}) to label %b{step + 1} unwind label %pad{step}"
        yield f"pad{step}:\n%e{step} = landingpad {{ptr, i32}} cleanup\nstore {{ptr, i32}} %e{step}, ptr %thrown"
        yield f"br label %undo{step}"
        if step:
            yield f"undo{step}:\ncall void @destroy(ptr %o{step - 1})\nbr label %undo{step - 1}"
    yield f"undo0:\n%e = load {{ptr, i32}}, ptr %thrown\nresume {{ptr, i32}} %e\nb{size}:\nret void\n}}"


@shape(2000)
def debug_information(size: int) -> Iterable[str]:
    """A line, a variable and an inlined call for each step of one function."""
    yield "declare i64 @opaque(i64)\ndefine i64 @f(i64 %v0) !dbg !3 {"
    for step in range(size):
        node = 10 + 4 * step
        yield f"%a{step} = call i64 @opaque(i64 %v{step}), !dbg !{node}"
        yield f"{mix(step, f'%a{step}', 'i64')}, !dbg !{node + 1}"
        yield f"#dbg_value(i64 %v{step + 1}, !{node + 2}, !DIExpression(), !{node})"
    yield f"ret i64 %v{size}\n}}\n{DEBUG_UNIT}"
    for step in range(size):
        node = 10 + 4 * step
        yield f"!{node} = distinct !DILocation(line: {step + 2}, scope: !{node + 3})"
        yield f"!{node + 1} = !DILocation(line: 1, scope: !6, inlinedAt: !{node})"
        yield f'!{node + 2} = !DILocalVariable(name: "v{step}", scope: !{node + 3}, type: !5)'
        yield f"!{node + 3} = distinct !DILexicalBlock(scope: !3, file: !2, line: {step + 2})"


@shape(1000)
def nested_loops(size: int) -> Iterable[str]:
    """Loops far deeper than people write."""
    yield "declare i1 @more(i64)\ndefine void @f() {\nhead0:\nbr label %head1"
    for depth in range(1, size + 1):
        yield f"head{depth}:\n%i{depth} = phi i64 [0, %head{depth - 1}], [%next{depth}, %latch{depth}]"
        yield f"br label %head{depth + 1}" if depth < size else f"br label %latch{size}"
    for depth in range(size, 0, -1):
        yield f"latch{depth}:\n%next{depth} = add i64 %i{depth}, 1\n%c{depth} = call i1 @more(i64 %i{depth})"
        yield f"br i1 %c{depth}, label %head{depth}, label %latch{depth - 1}"
    yield "latch0:\nret void\n}"


@shape(2000)
def nested_conditions(size: int) -> Iterable[str]:
    """Each block is guarded by all the compares before it, and assumes one more fact."""
    yield "declare void @use(i64)\ndeclare void @llvm.assume(i1)\ndefine void @f(i64 %x, i64 %y) {\nbr label %b0"
    for step in range(size):
        yield f"b{step}:\n%s{step} = xor i64 %x, {3 * step}\ncall void @use(i64 %s{step})"
        yield f"%d{step} = icmp ne i64 %y, {5 * step}\ncall void @llvm.assume(i1 %d{step})"
        yield f"%c{step} = icmp ult i64 %s{step}, %y\nbr i1 %c{step}, label %b{step + 1}, label %b{size}"
    yield f"b{size}:\nret void\n}}"


@shape(3000)
def long_expression(size: int) -> Iterable[str]:
    """A chain of what InstCombine looks through: logic, sums, selects and casts, each used once."""
    yield "define i32 @f(i32 %v0, i32 %x, i32 %y) {"
    for step in range(size):
        yield f"%a{step} = {('xor', 'sub', 'or', 'add', 'and')[step % 5]} i32 %v{step}, %{'xy'[step % 2]}"
        yield f"%c{step} = icmp slt i32 %x, {step}\n%n{step} = trunc i32 %a{step} to i16"
        yield f"%w{step} = sext i16 %n{step} to i32\n%v{step + 1} = select i1 %c{step}, i32 %w{step}, i32 {step}"
    yield f"ret i32 %v{size}\n}}"
