//! Runs each operation at each type on edge and random operands, and compares with the IR's own evaluation.

use crate::folder::Folder;
use lemmac_ir::{ApInt, Datum, FloatPredicate, Inst, Op, Type, Types, evaluate, low_mask};
use lemmac_sim::{Argument, CodeObject, Launch};

const SAMPLES: usize = 192;
const FLOATS: [Type; 3] = [Type::HALF, Type::FLOAT, Type::DOUBLE];
const WIDTHS: [u32; 7] = [1, 7, 16, 24, 32, 48, 64];

struct Case {
    inst: Inst,
    operands: Vec<Type>,
}

impl Case {
    fn new(op: Op, result: Type, operand: Type) -> Self {
        let mut operands = vec![operand; op.arity().unwrap()];
        if matches!(op, Op::Abs | Op::Ctlz | Op::Cttz) {
            operands[1] = Type::I1;
        }
        Self { inst: Inst::new(op, result), operands }
    }

    fn has_option(&self) -> bool {
        matches!(self.inst.op, Op::Abs | Op::Ctlz | Op::Cttz)
    }

    fn text(&self) -> String {
        let (op, result, first) = (self.inst.op, self.inst.ty, self.operands[0]);
        let mut operands: Vec<_> = self.operands.iter().enumerate().map(|(at, ty)| format!("{ty} %x{at}")).collect();
        if self.has_option() {
            operands[1] = "i1 false".into();
        }
        match op.intrinsic() {
            Some(call) if call.mangling.len() == 2 => {
                format!("call {result} @llvm.{}.{result}.{first}({})", call.name, operands.join(", "))
            }
            Some(call) => format!("call {result} @llvm.{}.{result}({})", call.name, operands.join(", ")),
            None if op.is_cast() => format!("{} {first} %x0 to {result}", op.name()),
            None if op == Op::FCmp => format!("fcmp {} {first} %x0, %x1", self.inst.float_predicate().name()),
            None if op == Op::FNeg => format!("fneg {first} %x0"),
            None => format!("{} {first} %x0, %x1", op.name()),
        }
    }

    /// Sample `n` has three operands of 64 bits each. `id` says whether a lane or a whole wave takes one.
    fn kernel(&self, number: usize, id: &str) -> String {
        let load = |(at, ty): (usize, &Type)| {
            format!(
                "%at{at} = getelementptr [3 x i64], ptr addrspace(4) %in, i32 %id, i32 {at}
                 %word{at} = load i64, ptr addrspace(4) %at{at}
                 %bits{at} = {} i64 %word{at} to i{width}
                 %x{at} = bitcast i{width} %bits{at} to {ty}\n",
                if ty.width() == 64 { "bitcast" } else { "trunc" },
                width = ty.width()
            )
        };
        format!(
            "define amdgpu_kernel void @{id}{number}(ptr addrspace(4) %in, ptr addrspace(1) %out) {{
               %id = call i32 @llvm.amdgcn.{id}.id.x()
               {}%result = {}
               %at = getelementptr i64, ptr addrspace(1) %out, i32 %id
               store {} %result, ptr addrspace(1) %at
               ret void
             }}\n",
            self.operands.iter().enumerate().map(load).collect::<String>(),
            self.text(),
            self.inst.ty
        )
    }

    fn expected(&self, types: &Types, sample: &[u64; 3]) -> Option<u64> {
        let datum =
            |(ty, &bits): (&Type, &u64)| Datum::Bits(ApInt::new(ty.width(), (bits & low_mask(ty.width())).into()));
        let mut operands: Vec<_> = self.operands.iter().zip(sample).map(datum).collect();
        if self.has_option() {
            operands[1] = datum((&Type::I1, &0));
        }
        // These may give either zero, and either answer to a signalling NaN.
        let is_open = |&bits: &u64| is_nan(self.inst.ty, bits) || bits & low_mask(self.inst.ty.width() - 1) == 0;
        if matches!(self.inst.op, Op::MinNum | Op::MaxNum) && sample[..2].iter().any(is_open) {
            return None;
        }
        match evaluate(types, &self.inst, &self.operands, &operands) {
            Ok(Datum::Bits(bits)) => Some(bits.low_u64()),
            _ => None,
        }
    }
}

fn fraction_width(ty: Type) -> u32 {
    [10, 23, 52][ty.width().ilog2() as usize - 4]
}

fn is_nan(ty: Type, bits: u64) -> bool {
    let magnitude = low_mask(ty.width() - 1);
    ty.is_float() && bits & magnitude > magnitude & !low_mask(fraction_width(ty))
}

fn operand(ty: Type, state: &mut u64) -> u64 {
    let [choice, bits] = [(); 2].map(|()| {
        *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (*state ^ *state >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ *state >> 29
    });
    let (sign, pick) = (1 << (ty.width() - 1), choice >> 16);
    if !ty.is_float() {
        let edges = [0, 1, u64::MAX, sign, sign - 1];
        return [edges[pick as usize % 5], bits, bits >> (pick % 64), pick % 64][choice as usize % 4];
    }
    let (fraction, unit) = (fraction_width(ty), 1 << fraction_width(ty));
    let (edges, one) = ([0, 1, unit, sign - unit - 1, sign - unit, sign - 1], (sign / 2) - unit);
    // Few digits make ties.
    let digits = if choice & 256 == 0 { unit - 1 } else { 7 << (fraction - 3) };
    let moderate = (one - 2 * unit + pick % 68 * unit) | bits & digits;
    [edges[pick as usize % 6], bits, moderate, moderate][choice as usize % 4] ^ bits & sign
}

fn check(cases: &[Case]) {
    let ways = [("workitem", SAMPLES as u32), ("workgroup", 1)];
    let source: String =
        ways.iter().flat_map(|way| cases.iter().enumerate().map(|(number, case)| case.kernel(number, way.0))).collect();
    let (folder, types, mut failures, mut state) = (Folder::with(&source), Types::default(), Vec::new(), 1);
    for level in ["-O0", "-O2"] {
        folder.compile(level);
        let object = CodeObject::load(&folder.read("a.o")).unwrap();
        for ((number, case), (id, group)) in cases.iter().enumerate().flat_map(|case| ways.map(|way| (case, way))) {
            let (count, ty) = (if group == 1 { SAMPLES / 16 } else { SAMPLES }, case.inst.ty);
            let samples: Vec<[u64; 3]> =
                (0..count).map(|_| [(); 3].map(|()| operand(case.operands[0], &mut state))).collect();
            let inputs = samples.iter().flatten().flat_map(|bits| bits.to_le_bytes()).collect();
            let mut arguments = [Argument::Buffer(inputs), Argument::Buffer(vec![0; 8 * count])];
            let (kernel, launch) =
                (object.kernel(&format!("{id}{number}")).unwrap(), Launch::new([count as u32, 1, 1], [group, 1, 1]));
            let name = format!("{} by {id} at {level}", case.text());
            object.run(kernel, &launch, &mut arguments).unwrap_or_else(|error| panic!("{name}: {error}"));
            let Argument::Buffer(results) = &arguments[1] else { unreachable!() };
            failures.extend(samples.iter().zip(results.as_chunks().0).find_map(|(sample, &bytes)| {
                let (got, wanted) = (u64::from_le_bytes(bytes) & low_mask(ty.width()), case.expected(&types, sample)?);
                let agrees = got == wanted || is_nan(ty, got) && is_nan(ty, wanted);
                (!agrees).then(|| format!("{name}: {sample:x?} gives {got:x}, not {wanted:x}"))
            }));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn named(names: &str) -> impl Iterator<Item = Op> {
    names.split_whitespace().map(|name| Op::from_name(name).unwrap())
}

#[test]
fn integer_operations_are_exact() {
    let names =
        "add sub mul udiv sdiv urem srem shl lshr ashr smin smax umin umax abs ctpop ctlz cttz bitreverse fshl fshr
        sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat";
    let mut cases: Vec<_> = named(names).flat_map(|op| WIDTHS.map(Type::int).map(|ty| Case::new(op, ty, ty))).collect();
    cases.extend([16, 32, 48, 64].map(Type::int).map(|ty| Case::new(Op::BSwap, ty, ty)));
    cases.extend(named("scmp ucmp").flat_map(|op| WIDTHS.map(|width| Case::new(op, Type::I8, Type::int(width)))));
    check(&cases);
}

#[test]
fn float_operations_are_exact() {
    let names =
        "fadd fsub fmul fdiv sqrt fma fneg fabs copysign minnum maxnum minimum maximum floor ceil ftrunc rint round";
    let mut cases: Vec<_> = named(names).flat_map(|op| FLOATS.map(|ty| Case::new(op, ty, ty))).collect();
    for predicate in "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split(' ') {
        let inst = Inst::new(Op::FCmp, Type::I1).with_aux(FloatPredicate::from_name(predicate).unwrap() as u8);
        cases.extend(FLOATS.map(|ty| Case { inst, operands: vec![ty; 2] }));
    }
    check(&cases);
}

#[test]
fn the_manuals_exact_expansions_are_exact() {
    let exact = lemmac_amdgpu::TESTED_EXPANSIONS.iter().filter(|expansion| expansion.error.is_none());
    let mut cases = Vec::new();
    for expansion in exact {
        let operations = expansion.operations.iter().flat_map(|name| named(name));
        cases.extend(operations.flat_map(|op| expansion.types.iter().map(move |&ty| Case::new(op, ty, ty))));
    }
    check(&cases);
}

#[test]
fn conversions_are_exact() {
    let mut cases = Vec::new();
    for float in FLOATS {
        for int in WIDTHS.map(Type::int) {
            cases.extend(named("fptosi fptoui fptosi.sat fptoui.sat").map(|op| Case::new(op, int, float)));
            cases.extend(named("sitofp uitofp").map(|op| Case::new(op, float, int)));
        }
        for wider in FLOATS.into_iter().filter(|wider| wider.width() > float.width()) {
            cases.extend([Case::new(Op::FPExt, wider, float), Case::new(Op::FPTrunc, float, wider)]);
        }
    }
    check(&cases);
}

/// Each lane has sixteen bytes, which are a row of the left factor and a column of the right one.
const GRAM_MATRIX: &str = "
define amdgpu_kernel void @main(ptr addrspace(1) %words) {
  %id = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %row = and i32 %id, 15
  %from = getelementptr <16 x i8>, ptr addrspace(1) %words, i32 %row
  %bytes = load <16 x i8>, ptr addrspace(1) %from
  %packed = bitcast <16 x i8> %bytes to <4 x i32>
  %halves = sitofp <16 x i8> %bytes to <16 x half>
  %floats = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %halves, <16 x half> %halves, <8 x float> zeroinitializer)
  %once = fptosi <8 x float> %floats to <8 x i32>
  %twice = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 true, <4 x i32> %packed, i1 true, <4 x i32> %packed, <8 x i32> %once, i1 false)
  %to = getelementptr <8 x i32>, ptr addrspace(1) %words, i32 %id
  store <8 x i32> %twice, ptr addrspace(1) %to
  ret void
}";

#[test]
fn matrices_are_multiplied() {
    let (folder, mut state) = (Folder::with(GRAM_MATRIX), 1);
    let words: Vec<u32> = (0..256).map(|_| operand(Type::I32, &mut state) as u32).collect();
    let element = |row: usize, column: usize| i32::from(words[4 * row + column / 4].to_le_bytes()[column % 4] as i8);
    let product = |row, column| (0..16).map(|at| element(row, at) * element(column, at)).sum::<i32>();
    let wanted: Vec<_> = (0..256).map(|at| (2 * product(at % 8 * 2 + at / 128, at / 8 % 16)) as u32).collect();
    for level in ["-O0", "-O2"] {
        folder.compile(level);
        assert_eq!(folder.launch("a.o", [1, 32], &words), wanted, "{level}");
    }
}

const NEIGHBOURS: &str = "
define amdgpu_kernel void @main(ptr addrspace(1) %words) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %words, i32 %id
  %own = load i32, ptr addrspace(1) %at
  %is.odd = trunc i32 %own to i1
  %votes = call i32 @llvm.amdgcn.ballot.i32(i1 %is.odd)
  %fifth = call i32 @llvm.amdgcn.readlane.i32(i32 %own, i32 5)
  %address = mul i32 %id, 12
  %other = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %own)
  %field = call i32 @llvm.amdgcn.sbfe.i32(i32 %other, i32 3, i32 9)
  %float = uitofp i32 %id to float
  %power = call float @llvm.exp2.f32(float %float)
  %logarithm = call float @llvm.log2.f32(float %power)
  %rounded = call float @llvm.rint.f32(float %logarithm)
  %again = fptoui float %rounded to i32
  %first = xor i32 %votes, %fifth
  %second = xor i32 %field, %again
  %result = xor i32 %first, %second
  store i32 %result, ptr addrspace(1) %at
  ret void
}";

#[test]
fn intrinsics_reach_other_lanes() {
    let (folder, mut state) = (Folder::with(NEIGHBOURS), 1);
    let words: Vec<u32> = (0..32).map(|_| operand(Type::I32, &mut state) as u32).collect();
    let votes: u32 = (0..32).map(|lane| (words[lane] & 1) << lane).sum();
    let field = |lane: usize| ((words[3 * lane % 32] << 20) as i32 >> 23) as u32;
    let wanted: Vec<u32> = (0..32).map(|lane| votes ^ words[5] ^ field(lane) ^ lane as u32).collect();
    for level in ["-O0", "-O2"] {
        folder.compile(level);
        assert_eq!(folder.launch("a.o", [1, 32], &words), wanted, "{level}");
    }
}

#[test]
fn packed_operations_agree_with_their_lanes() {
    for (names, lane) in [
        ("add sub mul smin smax umin umax shl lshr ashr sadd.sat ssub.sat uadd.sat usub.sat", Type::I16),
        ("fadd fmul fma minnum maxnum", Type::HALF),
    ] {
        for (op, lanes) in named(names).flat_map(|op| [(op, 2), (op, 4)]) {
            let (vector, scalar) = (lane.with_lanes(lanes), Case::new(op, lane, lane));
            let loads: String = (0..3)
                .map(|at| {
                    format!(
                        "%at{at} = getelementptr [3 x i64], ptr addrspace(1) %words, i32 %id, i32 {at}
                 %x{at} = load {vector}, ptr addrspace(1) %at{at}\n"
                    )
                })
                .collect();
            let text = Case::new(op, vector, vector).text().replace(&format!(".{vector}"), "");
            let folder = Folder::with(&format!(
                "define amdgpu_kernel void @main(ptr addrspace(1) %words) {{
                   %id = call i32 @llvm.amdgcn.workitem.id.x()
                   {loads}%result = {text}
                   store {vector} %result, ptr addrspace(1) %at0
                   ret void
                 }}"
            ));
            assert!(folder.compile("-O2").contains("v_pk_"), "{text}");
            let mut state = 1;
            let mut half = || operand(lane, &mut state) as u32 & 0xffff;
            let before: Vec<u32> = (0..6 * 32).map(|_| half() << 16 | half()).collect();
            let after = folder.launch("a.o", [1, 32], &before);
            let half_at = |words: &[u32], at: usize| u64::from(words[at / 2] >> (at % 2 * 16) & 0xffff);
            for at in (0..32).flat_map(|item| 12 * item..12 * item + lanes as usize) {
                let (sample, got) = ([0, 4, 8].map(|offset| half_at(&before, at + offset)), half_at(&after, at));
                let wanted = scalar.expected(&Types::default(), &sample).unwrap_or(got);
                assert!(
                    got == wanted || is_nan(lane, got) && is_nan(lane, wanted),
                    "{text}: {sample:x?} gives {got:x}"
                );
            }
        }
    }
}
