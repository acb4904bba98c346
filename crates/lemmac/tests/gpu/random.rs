//! Seeded random kernels with any control flow, compiled for AMDGPU, run on the simulator, and compared lane by lane
//! with a direct evaluation. `LEMMAC_GPU_KERNELS=2000` runs more, and `LEMMAC_GPU_SEED` starts elsewhere.

use lemmac_sim::{Argument, CodeObject, Launch};
use std::fmt::Write;
use std::process::Command;

const LANES: u32 = 48;
const KERNELS_PER_MODULE: u64 = 20;
/// Each edge that goes backwards burns one unit, and is not taken once a lane has none left.
const FUEL: u32 = 6;

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// Variables have 64 bits. An operation works on their low bits, and its result is extended.
#[derive(Clone, Copy)]
enum Operand {
    Variable(usize),
    Constant(u64),
}

struct Operation {
    name: &'static str,
    width: u32,
    is_signed: bool,
    result: usize,
    operands: [Operand; 2],
    /// For `select`.
    test: Test,
}

#[derive(Clone, Copy)]
struct Test {
    predicate: &'static str,
    width: u32,
    operands: [Operand; 2],
}

struct Block {
    operations: Vec<Operation>,
    test: Test,
    /// The block after the last one returns.
    targets: [usize; 2],
}

/// The first half of the variables start out the same in every lane, and mostly stay so.
struct Kernel {
    variables: usize,
    blocks: Vec<Block>,
}

fn signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

fn unsigned(bits: u64, width: u32) -> u64 {
    bits << (64 - width) >> (64 - width)
}

impl Kernel {
    fn generate(seed: u64) -> Self {
        let random = &mut Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let (variables, count) = (random.pick(&[4, 8, 12, 30, 130]), 2 + random.below(18));
        let operand = |random: &mut Random, limit: usize| match random.below(5) {
            0 => Operand::Constant(random.pick(&[0, 1, 3, 7, 64, 255, 1000, 0x1234_5678_9abc, u64::MAX, 1 << 31])),
            _ => Operand::Variable(random.below(limit)),
        };
        let test = |random: &mut Random, limit: usize| Test {
            predicate: random.pick(&["eq", "ne", "ult", "uge", "slt", "sgt"]),
            width: random.pick(&[1, 2, 3, 8, 32, 32, 64]),
            operands: [Operand::Variable(random.below(limit)), operand(random, limit)],
        };
        let operation = |random: &mut Random| {
            let result = random.below(variables);
            let limit = if result < variables / 2 && random.below(8) > 0 { variables / 2 } else { variables };
            let names = [
                "add", "add", "sub", "mul", "and", "or", "xor", "xor", "shl", "lshr", "ashr", "udiv", "urem", "select",
            ];
            let (name, width) = (random.pick(&names), random.pick(&[8, 16, 24, 32, 32, 32, 32, 64]));
            let operands = [Operand::Variable(random.below(limit)), operand(random, limit)];
            Operation { name, width, is_signed: random.below(2) == 0, result, operands, test: test(random, limit) }
        };
        let block = |index: usize| {
            let operations = (0..random.below(8)).map(|_| operation(random)).collect();
            let reach = random.pick(&[2, 4, count]).min(count - index);
            let other = if random.below(4) == 0 {
                index - random.below(index.min(5) + 1)
            } else {
                index + 1 + random.below(reach)
            };
            let limit = random.pick(&[variables / 2, variables]);
            Block {
                operations,
                test: test(random, limit),
                targets: [other, index + 1 + usize::from(random.below(4) == 0 && reach > 1)],
            }
        };
        Self { variables, blocks: (0..count).map(block).collect() }
    }

    fn start(&self, variable: usize) -> (u64, u64) {
        (
            if variable < self.variables / 2 { 0 } else { 2 * variable as u64 + 0x1_0001_0003 },
            0x0123_4567_89ab_cdef * (variable as u64 % 7 + 1),
        )
    }

    fn evaluate(&self, lane: u32, seed: u32) -> u64 {
        let initial = |variable| {
            u64::from(lane).wrapping_mul(self.start(variable).0).wrapping_add(self.start(variable).1) ^ u64::from(seed)
        };
        let mut values: Vec<u64> = (0..self.variables).map(initial).collect();
        let read = |values: &[u64], operand| match operand {
            Operand::Variable(variable) => values[variable],
            Operand::Constant(bits) => bits,
        };
        let holds = |values: &[u64], Test { predicate, width, operands }| {
            let [left, right] = operands.map(|operand| unsigned(read(values, operand), width));
            match predicate {
                "eq" => left == right,
                "ne" => left != right,
                "ult" => left < right,
                "uge" => left >= right,
                "slt" => signed(left, width) < signed(right, width),
                _ => signed(left, width) > signed(right, width),
            }
        };
        let (mut position, mut fuel) = (0, FUEL);
        while let Some(block) = self.blocks.get(position) {
            for &Operation { name, width, is_signed, result, operands, test } in &block.operations {
                let [left, right] = operands.map(|operand| unsigned(read(&values, operand), width));
                let bits = match name {
                    "add" => left.wrapping_add(right),
                    "sub" => left.wrapping_sub(right),
                    "mul" => left.wrapping_mul(right),
                    "and" => left & right,
                    "or" => left | right,
                    "xor" => left ^ right,
                    "shl" => left << (right & 7),
                    "lshr" => left >> (right & 7),
                    "ashr" => (signed(left, width) >> (right & 7)) as u64,
                    "udiv" => left / (right | 1),
                    "urem" => left % (right | 1),
                    _ => {
                        if holds(&values, test) {
                            left
                        } else {
                            right
                        }
                    }
                };
                values[result] = if is_signed { signed(bits, width) as u64 } else { unsigned(bits, width) };
            }
            let goes_back = block.targets[0] <= position;
            let is_taken = holds(&values, block.test) && (!goes_back || fuel > 0);
            fuel = fuel.saturating_sub(goes_back.into());
            position = block.targets[usize::from(!is_taken)];
        }
        values.into_iter().fold(0, |hash, value| hash.wrapping_mul(31) ^ value)
    }

    fn write(&self, name: &str, out: &mut String) {
        let mut text = Text { out, count: 0 };
        text.line(format!("define amdgpu_kernel void @{name}(ptr addrspace(1) %out, i32 %seed) {{"));
        text.line(
            "%id = call i32 @llvm.amdgcn.workitem.id.x()\n%lane = zext i32 %id to i64\n%salt = zext i32 %seed to i64",
        );
        text.line(format!("%fuel = alloca i32, addrspace(5)\nstore i32 {FUEL}, ptr addrspace(5) %fuel"));
        for variable in 0..self.variables {
            let (factor, offset) = self.start(variable);
            let scaled = if factor == 0 { "0".into() } else { text.value(format!("mul i64 %lane, {factor}")) };
            let sum = text.value(format!("add i64 {scaled}, {}", offset as i64));
            let salted = text.value(format!("xor i64 {sum}, %salt"));
            text.line(format!(
                "%v{variable} = alloca i64, addrspace(5)\nstore i64 {salted}, ptr addrspace(5) %v{variable}"
            ));
        }
        text.line("br label %b0");
        for (position, block) in self.blocks.iter().enumerate() {
            text.line(format!("b{position}:"));
            block.operations.iter().for_each(|operation| text.operation(operation));
            let mut is_taken = text.test(block.test);
            if block.targets[0] <= position {
                let fuel = text.value("load i32, ptr addrspace(5) %fuel");
                let (has_fuel, less) =
                    (text.value(format!("icmp sgt i32 {fuel}, 0")), text.value(format!("sub i32 {fuel}, 1")));
                text.line(format!("store i32 {less}, ptr addrspace(5) %fuel"));
                is_taken = text.value(format!("and i1 {is_taken}, {has_fuel}"));
            }
            text.line(format!("br i1 {is_taken}, label %b{}, label %b{}", block.targets[0], block.targets[1]));
        }
        text.line(format!("b{}:", self.blocks.len()));
        let hash = (0..self.variables).fold("0".to_string(), |hash, variable| {
            let (scaled, value) =
                (text.value(format!("mul i64 {hash}, 31")), text.read(Operand::Variable(variable), 64));
            text.value(format!("xor i64 {scaled}, {value}"))
        });
        text.line(format!("%slot = getelementptr i64, ptr addrspace(1) %out, i32 %id\nstore i64 {hash}, ptr addrspace(1) %slot\nret void\n}}"));
    }
}

struct Text<'a> {
    out: &'a mut String,
    count: usize,
}

impl Text<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.out, "{}", line.as_ref()).unwrap();
    }

    fn value(&mut self, instruction: impl AsRef<str>) -> String {
        self.count += 1;
        self.line(format!("%t{} = {}", self.count, instruction.as_ref()));
        format!("%t{}", self.count)
    }

    fn read(&mut self, operand: Operand, width: u32) -> String {
        let whole = match operand {
            Operand::Constant(bits) => return signed(bits, width).to_string(),
            Operand::Variable(variable) => self.value(format!("load i64, ptr addrspace(5) %v{variable}")),
        };
        if width == 64 { whole } else { self.value(format!("trunc i64 {whole} to i{width}")) }
    }

    fn test(&mut self, Test { predicate, width, operands }: Test) -> String {
        let [left, right] = operands.map(|operand| self.read(operand, width));
        self.value(format!("icmp {predicate} i{width} {left}, {right}"))
    }

    fn operation(&mut self, &Operation { name, width, is_signed, result, operands, test }: &Operation) {
        let [left, right] = operands.map(|operand| self.read(operand, width));
        let right = match name {
            "shl" | "lshr" | "ashr" => self.value(format!("and i{width} {right}, 7")),
            "udiv" | "urem" => self.value(format!("or i{width} {right}, 1")),
            _ => right,
        };
        let mut value = if name == "select" {
            let condition = self.test(test);
            self.value(format!("select i1 {condition}, i{width} {left}, i{width} {right}"))
        } else {
            self.value(format!("{name} i{width} {left}, {right}"))
        };
        if width < 64 {
            value = self.value(format!("{} i{width} {value} to i64", if is_signed { "sext" } else { "zext" }));
        }
        self.line(format!("store i64 {value}, ptr addrspace(5) %v{result}"));
    }
}

/// Compiles with the whole optimizer, or with nothing but the promotion of the variables.
fn compile(source: &str, optimizes: bool) -> CodeObject {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.ll"), source).unwrap();
    let commands: &[&str] = match optimizes {
        true => &["compile -O2 -mcpu=gfx1100 a.ll -o a.o"],
        false => &["opt -passes=mem2reg -S a.ll -o b.ll", "llc -O0 -mcpu=gfx1100 -filetype=obj b.ll -o a.o"],
    };
    for command in commands {
        let mut lemmac = Command::new(env!("CARGO_BIN_EXE_lemmac"));
        let output = lemmac.args(command.split(' ')).arg("-verify-each").current_dir(folder.path()).output().unwrap();
        assert!(output.status.success(), "in {}: {}", folder.keep().display(), String::from_utf8_lossy(&output.stderr));
    }
    CodeObject::load(&std::fs::read(folder.path().join("a.o")).unwrap()).unwrap()
}

#[test]
fn random_kernels_agree_with_their_evaluation() {
    let setting = |name, default| std::env::var(name).map_or(default, |text: String| text.parse::<u64>().unwrap());
    let (first, count, mut faults) = (setting("LEMMAC_GPU_SEED", 0), setting("LEMMAC_GPU_KERNELS", 60), Vec::new());
    for start in (first..first + count).step_by(KERNELS_PER_MODULE as usize) {
        let kernels: Vec<_> = (start..(start + KERNELS_PER_MODULE).min(first + count))
            .map(|seed| (seed, Kernel::generate(seed)))
            .collect();
        let mut source =
            "target triple = \"amdgcn-amd-amdhsa\"\ndeclare i32 @llvm.amdgcn.workitem.id.x()\n".to_string();
        kernels.iter().for_each(|(seed, kernel)| kernel.write(&format!("kernel{seed}"), &mut source));
        for optimizes in [false, true] {
            let object = compile(&source, optimizes);
            for (seed, kernel) in &kernels {
                let salt = (*seed as u32).wrapping_mul(0x9e37_79b9);
                let mut arguments =
                    [Argument::Buffer(vec![0; 8 * LANES as usize]), Argument::Value(salt.to_le_bytes().into())];
                let launch = Launch { check_ordering: true, ..Launch::new([LANES, 1, 1], [LANES, 1, 1]) };
                let outcome = object.run(object.kernel(&format!("kernel{seed}")).unwrap(), &launch, &mut arguments);
                let wanted: Vec<u8> = (0..LANES).flat_map(|lane| kernel.evaluate(lane, salt).to_le_bytes()).collect();
                if outcome.is_err() || !matches!(&arguments[0], Argument::Buffer(got) if *got == wanted) {
                    faults.push(format!("seed {seed}, optimized {optimizes}: {:?}", outcome.err()));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
