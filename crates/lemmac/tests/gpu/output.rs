//! Code objects in each of their forms, and the waits, atomics and branches in them, against LLVM's tools and the
//! simulator.

use crate::folder::{Folder, HEADER};
use std::fmt::Write;

const VARIABLES: &str = "
@count = addrspace(1) global [2 x i32] [i32 0, i32 5]
@table = internal addrspace(4) constant [2 x i32] [i32 10, i32 20]
@pointer = protected addrspace(1) global ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 4)
define amdgpu_kernel void @main(ptr addrspace(1) %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %count = load i32, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @count, i64 4)
  %entry.at = getelementptr i32, ptr addrspace(4) @table, i32 %id
  %entry = load i32, ptr addrspace(4) %entry.at
  %last.at = load ptr addrspace(4), ptr addrspace(1) @pointer
  %last = load i32, ptr addrspace(4) %last.at
  %product = mul i32 %count, %last
  %sum = add i32 %product, %entry
  %place = getelementptr i32, ptr addrspace(1) %n, i32 %id
  store i32 %sum, ptr addrspace(1) %place
  ret void
}";

#[test]
fn every_form_of_object_reaches_its_variables() {
    let version_5 = "\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}";
    for (flags, abi_version) in [("", 4), (version_5, 3)] {
        let folder = Folder::with(&format!("{VARIABLES}{flags}"));
        folder.compile("");
        folder.run("ld.lld-22 -shared a.o -o linked");
        folder.run("lemmac llc --shared a.ll -o shared");
        assert_eq!(folder.run("llvm-readelf-22 --all shared"), "");
        for name in ["a.o", "b.o", "linked", "shared"] {
            assert_eq!(folder.read(name)[8], abi_version, "{name}");
            assert_eq!(folder.launch(name, [1, 2], &[0; 2]), [110, 120], "{name}");
        }
    }
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    for (source, options, name) in [
        ("", "-mcpu=gfx900", "gfx900"),
        ("", "-mattr=+wavefrontsize64", "wave64"),
        ("", "-mtriple=amdgcn-amd-amdpal", "amdgcn-amd-amdpal"),
        ("", "-mtriple=aarch64 --shared", "--shared"),
        ("define void @f() \"target-cpu\"=\"gfx1200\" { ret void }", "", "gfx1200"),
        ("define void @f() \"target-features\"=\"+wavefrontsize64\" { ret void }", "", "wave64"),
        ("define amdgpu_ps void @f() { ret void }", "", "amdgpu_ps"),
        (
            "define { i32, ptr addrspace(3) } @f(ptr %p) { %v = load { i32, ptr addrspace(3) }, ptr %p\nret { i32, ptr addrspace(3) } %v }",
            "",
            "32-bit pointer",
        ),
        ("@g = addrspace(1) global ptr addrspacecast (ptr addrspace(3) null to ptr)", "", "addrspacecast"),
    ] {
        let output = Folder::with(source).attempt(&format!("lemmac compile a.ll {options}"));
        let messages = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && messages.contains(name), "{name}: {messages}");
    }
}

/// Each work-item reads what one in another wave has stored, in LDS and in global memory.
const EXCHANGE: &str = "
@shared = internal addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @main(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %other = xor i32 %id, 63
  %own.local = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %id, ptr addrspace(3) %own.local
  store i32 %id, ptr addrspace(1) %own
  fence syncscope(\"workgroup\") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope(\"workgroup\") acquire
  %other.local = getelementptr i32, ptr addrspace(3) @shared, i32 %other
  %other.global = getelementptr i32, ptr addrspace(1) %out, i32 %other
  %first = load i32, ptr addrspace(3) %other.local
  %second = load i32, ptr addrspace(1) %other.global
  %sum = add i32 %first, %second
  %place = getelementptr i32, ptr addrspace(1) %own, i32 64
  store i32 %sum, ptr addrspace(1) %place
  ret void
}";

#[test]
fn a_barrier_with_fences_orders_a_work_group() {
    let folder = Folder::with(EXCHANGE);
    for (options, invalidates) in [("-O0", true), ("-O2", true), ("-mattr=+cumode", false)] {
        assert_eq!(folder.compile(options).contains("buffer_gl0_inv"), invalidates);
        let wanted: Vec<u32> = (0..64).chain((0..64).map(|id| 2 * (63 - id))).collect();
        assert_eq!(folder.launch("a.o", [1, 64], &[0; 128]), wanted);
    }
    let statistics = folder.run("lemmac compile -stats a.ll");
    assert!(statistics.contains("0 bytes of scratch, 256 bytes of LDS") && statistics.contains("occupancy 16"));
}

#[test]
fn the_last_work_group_acquires_what_the_others_released() {
    let folder = Folder::with(
        "define amdgpu_kernel void @main(ptr addrspace(1) %out) {
          %group = call i32 @llvm.amdgcn.workgroup.id.x()
          %slots = getelementptr i32, ptr addrspace(1) %out, i32 2
          %slot = getelementptr i32, ptr addrspace(1) %slots, i32 %group
          store i32 7, ptr addrspace(1) %slot
          %before = atomicrmw add ptr addrspace(1) %out, i32 1 syncscope(\"agent\") acq_rel
          %is.last = icmp eq i32 %before, 1
          br i1 %is.last, label %sum, label %done
        sum:
          %pair = load <2 x i32>, ptr addrspace(1) %slots, align 4
          %first = extractelement <2 x i32> %pair, i32 0
          %second = extractelement <2 x i32> %pair, i32 1
          %total = add i32 %first, %second
          %place = getelementptr i32, ptr addrspace(1) %out, i32 1
          store atomic i32 %total, ptr addrspace(1) %place release, align 4
          br label %done
        done:
          ret void
        }",
    );
    folder.compile("");
    assert_eq!(folder.launch("a.o", [2, 1], &[0; 4]), [2, 14, 7, 7]);
}

/// The start of every cell, and the operand. They differ in sign at every width.
const OLD: u64 = 0x8182_8384_8586_8788;
const OPERAND: u64 = 0x1122_3344_5566_7711;

#[test]
fn atomic_updates_change_only_their_own_bits() {
    let updates = [
        ("xchg", OPERAND),
        ("add", OLD.wrapping_add(OPERAND)),
        ("sub", OLD.wrapping_sub(OPERAND)),
        ("and", OLD & OPERAND),
        ("nand", !(OLD & OPERAND)),
        ("or", OLD | OPERAND),
        ("xor", OLD ^ OPERAND),
        ("max", OPERAND),
        ("min", OLD),
        ("umax", OLD),
        ("umin", OPERAND),
        ("uinc_wrap", 0),
        ("equal", OPERAND),
        ("unequal", OLD),
    ];
    let places = [
        (0, "%address = ptrtoint ptr addrspace(1) %out to i64\n%cell = inttoptr i64 %address to ptr"),
        (1, "%cell = getelementptr i8, ptr addrspace(1) %out, i32 0"),
        (3, "%cell = getelementptr i8, ptr addrspace(3) @shared, i32 0"),
        (5, "%cell = alloca i64, addrspace(5)"),
    ];
    for (space, place) in places {
        let (pointer, mut wanted) = (format!("ptr addrspace({space})"), vec![0]);
        let mut source = "@shared = internal addrspace(3) global i64 poison\n".to_string();
        writeln!(source, "define amdgpu_kernel void @main(ptr addrspace(1) %out) {{\n{place}").unwrap();
        for (width, shift) in [(8, 24), (16, 16), (32, 32), (64, 0)] {
            let mask = u64::MAX >> (64 - width);
            let start = 0x5555_5555_5555_5555 & !(mask << shift) | (OLD & mask) << shift;
            for (name, new) in updates {
                let (step, operand) = (wanted.len(), format!("i{width} {}", OPERAND & mask));
                let expected = (OLD ^ u64::from(name == "unequal")) & mask;
                let update = if name.ends_with("equal") {
                    format!(
                        "%pair{step} = cmpxchg {pointer} %part{step}, i{width} u{expected:#x}, {operand} seq_cst acquire
                         %old{step} = extractvalue {{i{width}, i1}} %pair{step}, 0"
                    )
                } else {
                    format!("%old{step} = atomicrmw {name} {pointer} %part{step}, {operand} monotonic")
                };
                writeln!(
                    source,
                    "store atomic i64 u{start:#x}, {pointer} %cell monotonic, align 8
                     %part{step} = getelementptr i8, {pointer} %cell, i32 {}
                     {update}
                     atomicrmw or {pointer} %cell, i64 0 acquire
                     %new{step} = load atomic i64, {pointer} %cell acquire, align 8
                     %first{step} = getelementptr i64, ptr addrspace(1) %out, i32 {step}
                     %second{step} = getelementptr i64, ptr addrspace(1) %first{step}, i32 1
                     store i{width} %old{step}, ptr addrspace(1) %first{step}
                     store i64 %new{step}, ptr addrspace(1) %second{step}",
                    shift / 8
                )
                .unwrap();
                wanted.extend([OLD & mask, start & !(mask << shift) | (new & mask) << shift]);
            }
        }
        let folder = Folder::with(&format!("{source}ret void\n}}"));
        folder.compile("");
        let words = folder.launch("a.o", [1, 1], &vec![0; 2 * wanted.len()]);
        let got: Vec<u64> = words.chunks(2).map(|pair| u64::from(pair[1]) << 32 | u64::from(pair[0])).collect();
        assert_eq!(got[1..], wanted[1..], "in address space {space}");
    }
}

#[test]
fn branches_reach_over_more_than_128_kib() {
    const STORES: usize = 12_000;
    let stores = "store volatile i32 %count, ptr addrspace(1) %out\n".repeat(STORES);
    let folder = Folder::with(&format!(
        "define amdgpu_kernel void @main(ptr addrspace(1) %out) {{
         entry:
          br label %loop
         loop:
          %count = phi i32 [0, %entry], [%next, %latch]
          %skips = icmp ne i32 %count, 1
          br i1 %skips, label %latch, label %long
         long:
          {stores}
          br label %latch
         latch:
          %next = add i32 %count, 1
          %more = icmp ult i32 %next, 3
          br i1 %more, label %loop, label %done
         done:
          ret void
        }}"
    ));
    assert!(folder.compile("-O0").contains("s_setpc_b64 vcc"));
    assert_eq!(folder.launch("a.o", [1, 1], &[9]), [1]);
}

#[test]
fn a_wait_leaves_later_loads_under_way() {
    let folder = Folder::with(
        "define amdgpu_kernel void @main(ptr addrspace(1) %out) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %first.at = getelementptr i32, ptr addrspace(1) %out, i32 %id
          %second.at = getelementptr i32, ptr addrspace(1) %first.at, i32 2
          %first = load i32, ptr addrspace(1) %first.at
          %second = load i32, ptr addrspace(1) %second.at
          %square = mul i32 %first, %first
          %result = xor i32 %square, %second
          store i32 %result, ptr addrspace(1) %first.at
          ret void
        }",
    );
    let text = folder.compile("");
    assert!(
        ["s_clause 0x1", "s_waitcnt vmcnt(1)", "instid0(VALU_DEP_1)"].iter().all(|part| text.contains(part)),
        "{text}"
    );
    assert_eq!(folder.launch("a.o", [1, 1], &[3, 0, 16]), [25, 0, 16]);
}

/// Keeps that many scalars and vectors live at once. It returns the sum of `x + index` over each.
fn crowded_function(head: &str, [scalars, vectors]: [u32; 2]) -> String {
    let mut source = format!("declare i32 @llvm.amdgcn.readfirstlane.i32(i32)\n{head}\n%sum0 = add i32 0, 0\n");
    for index in 0..scalars + vectors {
        let value = match index < scalars {
            true => format!("call i32 @llvm.amdgcn.readfirstlane.i32(i32 %term{index})"),
            false => format!("mul i32 %term{index}, %one"),
        };
        writeln!(source, "%term{index} = add i32 %x, {index}\n%value{index} = {value}").unwrap();
    }
    source += "br label %end\nend:\n";
    for index in 0..scalars + vectors {
        writeln!(source, "%sum{} = add i32 %sum{index}, %value{index}", index + 1).unwrap();
    }
    source
}

#[test]
fn a_function_that_spills_can_be_called_from_llvms_code() {
    let callee = crowded_function("define hidden i32 @crowded(i32 %x, i32 %one) {", [80, 160]);
    let folder = Folder::with(&format!("{callee}ret i32 %sum240\n}}"));
    let text = folder.compile("-O0");
    assert!(text.contains("v_writelane_b32") && text.contains("s32 offset:"), "{text}");
    let caller = "declare hidden i32 @crowded(i32, i32)
        define amdgpu_kernel void @main(ptr addrspace(1) %out) {
          %x = load i32, ptr addrspace(1) %out
          ; LLVM counts few registers for a function that it cannot see.
          call void asm sideeffect \"\", \"~{v255}\"()
          %sum = call i32 @crowded(i32 %x, i32 1)
          store i32 %sum, ptr addrspace(1) %out
          ret void
        }";
    std::fs::write(folder.0.path().join("caller.ll"), format!("{HEADER}{caller}")).unwrap();
    folder.run("llc-22 -mcpu=gfx1100 -filetype=obj caller.ll -o caller.o");
    folder.run("ld.lld-22 -shared caller.o a.o -o linked");
    assert_eq!(folder.launch("linked", [1, 1], &[7]), [(7..247).sum::<u32>()]);
}

#[test]
fn a_transcendental_result_is_awaited_across_a_branch() {
    let folder = Folder::with(
        "declare float @llvm.amdgcn.rcp.f32(float)
        define amdgpu_kernel void @main(ptr addrspace(1) %out) {
          %x = load float, ptr addrspace(1) %out
          %inverse = call float @llvm.amdgcn.rcp.f32(float %x)
          %group = call i32 @llvm.amdgcn.workgroup.id.x()
          %is.first = icmp eq i32 %group, 0
          br i1 %is.first, label %use, label %done
        use:
          %twice = fadd float %inverse, %inverse
          store float %twice, ptr addrspace(1) %out
          br label %done
        done:
          ret void
        }",
    );
    assert!(folder.compile("-O0").contains("s_waitcnt_depctr 0xfff"));
    assert_eq!(folder.launch("a.o", [1, 1], &[4f32.to_bits()]), [0.5f32.to_bits()]);
}
