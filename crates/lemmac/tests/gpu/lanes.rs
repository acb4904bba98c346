//! Vector lanes at run-time indices, address spaces, and known traps, run on the simulator.

use crate::folder::Folder;
use lemmac_sim::{Argument, CodeObject, Launch};
use std::fmt::Write;

/// Each work-item has a record: the vector, then the element to insert, then room for the one that was there.
const RECORD: usize = 160;

#[test]
fn every_lane_is_inserted_and_extracted_in_registers() {
    let shapes: Vec<(usize, usize)> =
        [1, 2, 4, 8].into_iter().flat_map(|size| (2..=16).map(move |lanes| (size, lanes))).collect();
    let mut source = String::new();
    for &(size, lanes) in &shapes {
        let (element, vector) = (format!("i{}", 8 * size), format!("<{lanes} x i{}>", 8 * size));
        let _ = writeln!(
            source,
            "define amdgpu_kernel void @k{size}x{lanes}(ptr addrspace(1) %records) {{
               %index = call i32 @llvm.amdgcn.workitem.id.x()
               %record = getelementptr [{RECORD} x i8], ptr addrspace(1) %records, i32 %index
               %new.at = getelementptr i8, ptr addrspace(1) %record, i32 128
               %old.at = getelementptr i8, ptr addrspace(1) %record, i32 144
               %vector = load {vector}, ptr addrspace(1) %record, align 16
               %new = load {element}, ptr addrspace(1) %new.at
               %old = extractelement {vector} %vector, i32 %index
               %changed = insertelement {vector} %vector, {element} %new, i32 %index
               store {vector} %changed, ptr addrspace(1) %record, align 16
               store {element} %old, ptr addrspace(1) %old.at
               ret void
             }}"
        );
    }
    let folder = Folder::with(&source);
    for level in ["-O0", "-O2"] {
        assert!(!folder.compile(level).contains("scratch_"));
        let object = CodeObject::load(&folder.read("a.o")).unwrap();
        for &(size, lanes) in &shapes {
            let mut wanted: Vec<u8> = (0..lanes * RECORD).map(|at| (at * 37 % 251) as u8).collect();
            let (mut arguments, shape) = ([Argument::Buffer(wanted.clone())], [lanes as u32, 1, 1]);
            object
                .run(object.kernel(&format!("k{size}x{lanes}")).unwrap(), &Launch::new(shape, shape), &mut arguments)
                .unwrap();
            for (index, record) in wanted.chunks_mut(RECORD).enumerate() {
                record.copy_within(index * size..(index + 1) * size, 144);
                record.copy_within(128..128 + size, index * size);
            }
            assert!(
                matches!(&arguments[0], Argument::Buffer(got) if *got == wanted),
                "{lanes} lanes of {size} bytes at {level}"
            );
        }
    }
}

#[test]
fn traps_leave_only_zeros() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gpu/traps")).unwrap() {
        let (path, folder) = (entry.unwrap().path(), Folder::with(""));
        std::fs::copy(&path, folder.0.path().join("a.ll")).unwrap();
        for way in ["compile -O2", "compile -O0", "llc -O2"] {
            folder.run(&format!("lemmac {way} -verify-each -filetype=obj a.ll -o a.o"));
            let object = CodeObject::load(&folder.read("a.o")).unwrap();
            let mut arguments = [Argument::Buffer(vec![1; 256]), Argument::Value(0x1234_5678u32.to_le_bytes().into())];
            object.run(object.kernel("trap").unwrap(), &Launch::new([64, 1, 1], [64, 1, 1]), &mut arguments).unwrap();
            assert!(matches!(&arguments[0], Argument::Buffer(got) if *got == [0; 256]), "{} by {way}", path.display());
        }
    }
}

/// One generic pointer goes to LDS, private or global memory by the lane, and block copies cross the spaces.
const SPACES: &str = "
@shared = internal addrspace(3) global [96 x i32] undef
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define amdgpu_kernel void @main(ptr %words) {
  %own = alloca [40 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %global = getelementptr i32, ptr %words, i32 %id
  %local = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i32 %id
  %all = addrspacecast ptr addrspace(5) %own to ptr
  %private = getelementptr i32, ptr %all, i32 %id
  call void @llvm.memset.p0.i64(ptr %all, i8 1, i64 160, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %local, ptr %global, i64 4, i1 false)
  %kind = and i32 %id, 3
  %is.local = icmp eq i32 %kind, 0
  %is.private = icmp eq i32 %kind, 1
  %other = select i1 %is.private, ptr %private, ptr %global
  %any = select i1 %is.local, ptr %local, ptr %other
  %old = load i32, ptr %any
  %new = add i32 %old, 1000
  store i32 %new, ptr %any
  %a = load i32, ptr %local
  %b = load i32, ptr %private
  %c = load i32, ptr %global
  %twice = shl i32 %b, 1
  %thrice = mul i32 %c, 3
  %part = add i32 %a, %twice
  %sum = add i32 %part, %thrice
  store i32 %sum, ptr %global
  ret void
}";

#[test]
fn generic_pointers_reach_every_space() {
    let (folder, words) = (Folder::with(SPACES), (0..32).map(|lane| 7 * lane).collect::<Vec<u32>>());
    let wanted: Vec<u32> =
        (0..32).map(|lane| 4 * words[lane] + 0x0202_0202 + [1000, 2000, 3000, 3000][lane % 4]).collect();
    for level in ["-O0", "-O2"] {
        folder.compile(level);
        assert_eq!(folder.launch("a.o", [1, 32], &words), wanted, "{level}");
    }
}
