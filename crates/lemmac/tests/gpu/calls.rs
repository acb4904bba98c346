//! The calling convention. lemmac and LLVM each compile one of two modules, which must do together what LLVM's two do.

use crate::folder::{Folder, HEADER};
use std::fmt::Write;

/// Links `1.ll` and `2.ll`, with each compiled by either compiler, and runs `main`.
fn agree(folder: &Folder, levels: &[&str], launch: [u32; 2], words: &[u32]) {
    let run = |objects: &str| {
        folder.run(&format!("ld.lld-22 -shared {objects} -o linked"));
        folder.launch("linked", launch, words)
    };
    for half in [1, 2] {
        folder.run(&format!("llc-22 -O1 -mcpu=gfx1100 -filetype=obj {half}.ll -o llvm{half}.o"));
    }
    let wanted = run("llvm1.o llvm2.o");
    assert_ne!(wanted, words);
    for level in levels {
        for half in [1, 2] {
            folder.write("a.ll", folder.read(&format!("{half}.ll")));
            folder.compile(level);
            folder.write(&format!("own{half}.o"), folder.read("a.o"));
        }
        for objects in ["own1.o llvm2.o", "llvm1.o own2.o", "own1.o own2.o"] {
            let got = run(objects);
            let wrong = (0..words.len()).find(|&at| got[at] != wanted[at]);
            assert_eq!(wrong, None, "the first wrong word, with {objects} at {level}");
        }
    }
}

#[test]
fn functions_recurse_spill_and_share_a_stack() {
    let folder = Folder::with("");
    folder.write("halves.c", include_str!("calls/halves.c"));
    for half in [1, 2] {
        let target = "-target amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib";
        folder.run(&format!("clang-22 {target} -O1 -DHALF={half} -S -emit-llvm halves.c -o {half}.ll"));
        let text = String::from_utf8(folder.read(&format!("{half}.ll"))).unwrap();
        folder.write(&format!("{half}.ll"), text.replace("@start(", "@main("));
    }
    agree(&folder, &["-O0", "-O2"], [2, 32], &[0; 8 * 64]);
    let text = String::from_utf8(folder.read("a.s")).unwrap();
    assert!(text.matches("v_writelane_b32").count() > 100 && text.matches("s33 offset:").count() > 100);
}

const TYPES: &str =
    "i1; i8; i16; i24; i33; i64; i65; i128; half; bfloat; double; ptr; ptr addrspace(3); <8 x i1>; <3 x i8>;
    <8 x i8>; <1 x i16>; <3 x i16>; <2 x half>; <5 x half>; <4 x bfloat>; <3 x float>; <2 x i64>; <2 x ptr>; <32 x i32>;
    <33 x i32>; { i8, [2 x i64], <2 x i16> }; [20 x double]";
const SLOT_BYTES: usize = 256;

/// Each callee stores its argument, and returns the next slot. Some have so many before it that it is on the stack.
#[test]
fn every_type_is_passed_and_returned() {
    let (mut kernel, mut declarations, mut callees, mut slot) = (String::new(), String::new(), String::new(), 0);
    let at = |slot: usize| {
        format!("ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @slots, i64 {})", slot * SLOT_BYTES)
    };
    let cases = TYPES.split(';').map(str::trim).flat_map(|ty| [(ty, "", 1), (ty, "", 30)]);
    let others = [("i8", "signext", 1), ("i1", "zeroext", 31), ("i1", "signext", 1), ("<7 x i32>", "inreg", 1)];
    for (ty, attribute, before) in cases.chain(others) {
        let returned = if attribute == "inreg" { "" } else { attribute };
        let head =
            format!("{returned} {ty} @pass{slot}(<{before} x i32> %before, {ty} {attribute} %value, i32 %after)");
        let [source, copy, reply, answer] = [0, 1, 2, 3].map(|index| at(slot + index));
        let (stored, kept) = match ty {
            "i1" | "i8" | "i33" | "i65" => {
                ("i128", format!("{} {ty} %x to i128", if attribute == "signext" { "sext" } else { "zext" }))
            }
            _ => (ty, format!("freeze {ty} %x")),
        };
        let keep = |name: &str, place: &str| {
            format!("%{name}.kept = {}\nstore {stored} %{name}.kept, {place}", kept.replace("%x", &format!("%{name}")))
        };
        writeln!(declarations, "declare hidden {head}").unwrap();
        writeln!(
            callees,
            "define hidden {head} {{\n{}\n%reply = load {ty}, {reply}\nstore i32 %after, {source}\nret {ty} %reply\n}}",
            keep("value", &copy)
        )
        .unwrap();
        writeln!(
            kernel,
            "%in{slot} = load {ty}, {source}
             %out{slot} = call {returned} {ty} @pass{slot}(<{before} x i32> poison, {ty} {attribute} %in{slot}, i32 {slot})\n{}",
            keep(&format!("out{slot}"), &answer)
        )
        .unwrap();
        slot += 4;
    }
    let (folder, size) = (Folder::with(""), slot * SLOT_BYTES);
    let copy = |to: &str, from: &str| {
        format!(
            "call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 4 {to}, ptr addrspace(1) align 4 {from}, i64 {size}, i1 false)"
        )
    };
    folder.write(
        "1.ll",
        format!(
            "{HEADER}{declarations}@slots = hidden addrspace(1) global [{size} x i8] zeroinitializer, align 256
             define amdgpu_kernel void @main(ptr addrspace(1) %words) {{
               call void asm sideeffect \"\", \"~{{v191}}\"()\n{}\n{kernel}{}\nret void\n}}",
            copy("@slots", "%words"),
            copy("%words", "@slots")
        ),
    );
    folder.write(
        "2.ll",
        format!("{HEADER}@slots = external hidden addrspace(1) global [{size} x i8], align 256\n{callees}"),
    );
    // An integer's padding in memory must be zeros.
    let word = |index: u32| {
        if index % 64 < 3 { 0x0001_8201 >> (index % 64 * 16).min(16) } else { index.wrapping_mul(0x9e37_79b9) }
    };
    agree(&folder, &["-O0", "-O2"], [1, 1], &(0..size as u32 / 4).map(word).collect::<Vec<_>>());
}

const COPIES: [&str; 2] = [
    "declare hidden i32 @change(<31 x i32>, i8, ptr addrspace(5) byval([41 x i32]) align 16, i32)
     define amdgpu_kernel void @main(ptr addrspace(1) %words) {
       call void asm sideeffect \"\", \"~{v191}\"()
       %record = alloca [41 x i32], align 16, addrspace(5)
       call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) %record, ptr addrspace(1) %words, i64 164, i1 false)
       %sum = call i32 @change(<31 x i32> poison, i8 3, ptr addrspace(5) byval([41 x i32]) align 16 %record, i32 40)
       %first = load i32, ptr addrspace(5) %record
       %both = add i32 %sum, %first
       store i32 %both, ptr addrspace(1) %words
       ret void
     }",
    "define hidden i32 @change(<31 x i32>, i8 %byte, ptr addrspace(5) byval([41 x i32]) align 16 %record, i32 %index) {
       store volatile i8 %byte, ptr addrspace(5) %record
       %at = getelementptr i32, ptr addrspace(5) %record, i32 %index
       %last = load volatile i32, ptr addrspace(5) %at
       %first = load volatile i32, ptr addrspace(5) %record
       %product = mul i32 %last, %first
       ret i32 %product
     }",
];

#[test]
fn a_byval_argument_is_a_copy_on_the_stack() {
    let folder = Folder::with("");
    (1..).zip(COPIES).for_each(|(half, text)| folder.write(&format!("{half}.ll"), format!("{HEADER}{text}")));
    agree(&folder, &["-O2"], [1, 1], &Vec::from_iter(1000..1041));
}

/// The kernel's own LDS and registers are less than its callees need.
const NESTED: &str = "
@own = internal addrspace(3) global i32 poison
@counts = internal addrspace(3) global [32 x i32] poison
define internal i32 @inner(i32 %value) noinline {
  %cell = alloca [100 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(3) @counts, i32 %id
  store volatile i32 %value, ptr addrspace(3) %at
  %again = load volatile i32, ptr addrspace(3) %at
  %last = getelementptr i32, ptr addrspace(5) %cell, i32 99
  store volatile i32 %again, ptr addrspace(5) %last
  %result = load volatile i32, ptr addrspace(5) %last
  ret i32 %result
}
define i32 @outer(i32 %value) noinline {
  %inner = call i32 @inner(i32 %value)
  %product = mul i32 %inner, %value
  ret i32 %product
}
define amdgpu_kernel void @main(ptr addrspace(1) %words) {
  store volatile i32 7, ptr addrspace(3) @own
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %square = call i32 @outer(i32 %id)
  %seven = load volatile i32, ptr addrspace(3) @own
  %sum = add i32 %square, %seven
  %at = getelementptr i32, ptr addrspace(1) %words, i32 %id
  store i32 %sum, ptr addrspace(1) %at
  ret void
}";

#[test]
fn a_kernel_has_room_for_its_callees() {
    let folder = Folder::with(NESTED);
    let text = folder.compile("");
    assert_eq!(text.matches("s_swappc_b64").count(), 2);
    assert!(text.contains(".uses_dynamic_stack: false"));
    assert!(folder.run("lemmac compile --shared -stats a.ll -o shared").contains("132 bytes of LDS"));
    for name in ["a.o", "shared"] {
        assert_eq!(folder.launch(name, [1, 32], &[0; 32]), Vec::from_iter((0..32).map(|id| id * id + 7)));
    }
}

/// Hundreds of masks live across a call, as do enough vectors to leave them few lanes. Lane 0 is inactive.
#[test]
fn scalars_that_find_no_lane_go_to_memory() {
    for (masks, padding) in [(700, 1), (700, 1100)] {
        let (mut before, mut after) = (String::new(), String::new());
        for at in 0..masks {
            writeln!(before, "%v{at} = load volatile i32, ptr %p\n%x{at} = mul i32 %v{at}, {}", at * 7919 + 1).unwrap();
            writeln!(before, "%m{at} = icmp slt i32 %x{at}, 0").unwrap();
            let kept = if at < 256 { format!("%x{at}") } else { at.to_string() };
            writeln!(after, "%s{at} = select i1 %m{at}, i32 {kept}, i32 1\n%t{at} = mul i32 %sum{at}, 3").unwrap();
            writeln!(after, "%sum{} = add i32 %t{at}, %s{at}", at + 1).unwrap();
        }
        let folder = Folder::with("");
        let kernel = "declare i32 @crowded(ptr)
define i32 @leaf(ptr addrspace(5) %room) noinline {\nret i32 5\n}
define amdgpu_kernel void @main(ptr %words) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr %words, i32 %lane
  ; LLVM would not grant an unknown callee so many registers.
  call void asm sideeffect \"\", \"~{v191}\"()
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %call, label %join
call:
  %result = call i32 @crowded(ptr %p)
  br label %join
join:
  %word = phi i32 [%lane, %0], [%result, %call]
  store i32 %word, ptr %p
  ret void
}";
        let callee = format!(
            "declare i32 @leaf(ptr addrspace(5))
define i32 @crowded(ptr %p) {{
%room = alloca [{padding} x i32], addrspace(5)
{before}%sum0 = call i32 @leaf(ptr addrspace(5) %room)
br label %rest
rest:
{after}ret i32 %sum{masks}
}}"
        );
        folder.write("1.ll", format!("{HEADER}{kernel}"));
        folder.write("2.ll", format!("{HEADER}{callee}"));
        let words: Vec<u32> = (1..=32).map(|lane: u32| lane.wrapping_mul(0x9e37_79b9)).collect();
        agree(&folder, &["-O0"], [1, 32], &words);
        assert!(String::from_utf8(folder.read("a.s")).unwrap().contains("s_mov_b32 exec_lo, 1\n"));
    }
}
