//! Random functions of integers and memory, with branches and short loops. Operands are mostly recent values and
//! constants at some edge, so that patterns arise.

use lemmac_ir::IntPredicate;
use std::fmt::Write;

const WIDTHS: [u32; 6] = [1, 4, 8, 8, 16, 32];
pub const ARGUMENT_WIDTHS: [u32; 5] = [1, 4, 8, 8, 32];

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 16) % limit
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u64) as usize]
    }

    pub fn number(&mut self, width: u32) -> u64 {
        let (bit, small, any) = (1 << self.below(width.into()), self.below(4), self.below(1 << width));
        self.pick(&[small, small, bit, bit - 1, !small, !(bit - 1), 1 << (width - 1), any]) & ((1 << width) - 1)
    }
}

struct Generator<'a> {
    random: &'a mut Random,
    text: String,
    /// Those that dominate the end of the text, with their widths.
    values: Vec<(String, u32)>,
    names: usize,
    block: String,
}

pub fn function(random: &mut Random) -> String {
    let values: Vec<_> = (0..).zip(ARGUMENT_WIDTHS).map(|(index, width)| (format!("%a{index}"), width)).collect();
    let arguments: Vec<_> = values.iter().map(|(name, width)| format!("i{width} {name}")).collect();
    let mut text = format!("define i32 @f({}, ptr %p, ptr %q) {{\nentry:\n", arguments.join(", "));
    text += "  %local = alloca i64\n  store i64 0, ptr %local\n";
    let mut generator = Generator { random, text, values, names: 0, block: "entry".into() };
    generator.statements(0);
    let (last, width) = generator.values.last().cloned().expect("there are arguments");
    let result = if width == 32 { last } else { generator.define(32, format!("zext i{width} {last} to i32")) };
    format!("{}  ret i32 {result}\n}}\n", generator.text)
}

impl Generator<'_> {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "  {line}").expect("it is a string");
    }

    fn start(&mut self, block: &str) {
        writeln!(self.text, "{block}:").expect("it is a string");
        self.block = block.into();
    }

    fn define(&mut self, width: u32, operation: String) -> String {
        let name = self.name("%v");
        self.line(format!("{name} = {operation}"));
        self.values.push((name.clone(), width));
        name
    }

    fn value(&mut self, width: u32) -> String {
        let fitting: Vec<_> = self.values.iter().rev().filter(|value| value.1 == width).collect();
        let reach = self.random.pick(&[1, 1, 2, 3, 8]).min(fitting.len());
        if reach == 0 { self.random.number(width).to_string() } else { self.random.pick(&fitting[..reach]).0.clone() }
    }

    fn operand(&mut self, width: u32) -> String {
        if self.random.below(2) == 0 { self.value(width) } else { self.random.number(width).to_string() }
    }

    fn flag(&mut self, flags: &[&'static str]) -> &'static str {
        if self.random.below(3) == 0 { self.random.pick(flags) } else { "" }
    }

    fn compare(&mut self, width: u32) -> String {
        let (flag, predicate) = (self.flag(&["samesign", "", ""]), self.random.pick(IntPredicate::ALL).name());
        let (left, right) = (self.value(width), self.operand(width));
        self.define(1, format!("icmp {flag} {predicate} i{width} {left}, {right}"))
    }

    fn address(&mut self, offset: u64, base: &str) -> String {
        let name = self.name("%address");
        self.line(format!("{name} = getelementptr i8, ptr {base}, i64 {offset}"));
        name
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..1 + self.random.below(if depth == 0 { 12 } else { 4 }) {
            let recent = self.values.iter().rev().map(|value| value.1).take(3).find(|&width| width > 1);
            let width = recent.filter(|_| self.random.below(5) != 0).unwrap_or(self.random.pick(&WIDTHS));
            match self.random.below(if depth < 2 { 28 } else { 24 }) {
                0..20 => self.operation(width),
                20..23 => self.access(width.max(8)),
                23 => self.gather_bytes(),
                24 => self.counted_loop(width, depth),
                _ => self.diamond(width, depth),
            }
        }
    }

    fn operation(&mut self, width: u32) {
        let (mut left, mut right, other) = (self.value(width), self.operand(width), self.random.pick(&WIDTHS));
        if self.random.below(8) == 0 {
            std::mem::swap(&mut left, &mut right);
        }
        let wraps = self.flag(&["nuw", "nsw", "nsw", "nuw nsw"]);
        let amount =
            if self.random.below(8) == 0 { right.clone() } else { self.random.below(width.into()).to_string() };
        let ty = format!("i{width}");
        let (result, operation) = match self.random.below(20) {
            0..4 => {
                (width, format!("{} {wraps} {ty} {left}, {right}", self.random.pick(&["add", "add", "sub", "mul"])))
            }
            4..7 => (width, format!("{} {ty} {left}, {right}", self.random.pick(&["and", "and", "xor"]))),
            7 => (width, format!("or {} {ty} {left}, {right}", self.flag(&["disjoint"]))),
            8 => (width, format!("shl {wraps} {ty} {left}, {amount}")),
            9 | 10 => (
                width,
                format!("{} {} {ty} {left}, {amount}", self.random.pick(&["lshr", "ashr"]), self.flag(&["exact", ""])),
            ),
            11 => {
                let divisor = self.random.number(width).max(1);
                (width, format!("{} {ty} {left}, {divisor}", self.random.pick(&["udiv", "sdiv", "urem", "srem"])))
            }
            12..16 if other < width => (other, format!("trunc {wraps} {ty} {left} to i{other}")),
            12..16 if other > width => (
                other,
                format!("{} {ty} {left} to i{other}", self.random.pick(&["zext", "sext", "zext", "sext", "zext nneg"])),
            ),
            16 => {
                let name = self.random.pick(&["smin", "smax", "umin", "umax"]);
                (width, format!("call {ty} @llvm.{name}.{ty}({ty} {left}, {ty} {right})"))
            }
            17 => {
                let [first, second] = [0, 1].map(|_| self.compare(width));
                let forms = [format!("and i1 {first}, {second}"), format!("select i1 {first}, i1 true, i1 {second}")];
                (1, forms[self.random.below(2) as usize].clone())
            }
            _ => (width, format!("select i1 {}, {ty} {left}, {ty} {right}", self.compare(width))),
        };
        self.define(result, operation);
    }

    fn access(&mut self, width: u32) {
        let (offset, base) = (self.random.pick(&[0, 0, 0, 1, 4]), self.random.pick(&["%p", "%p", "%q", "%local"]));
        let address = self.address(offset, base);
        if self.random.below(2) == 0 {
            self.define(width, format!("load i{width}, ptr {address}, align 1"));
        } else {
            let value = self.operand(width);
            self.line(format!("store i{width} {value}, ptr {address}, align 1"));
        }
    }

    /// Mostly neighbouring bytes in one order or the other.
    fn gather_bytes(&mut self) {
        let (count, is_reversed) = (2 + self.random.below(3), self.random.below(2) == 0);
        let mut total = "0".to_string();
        for index in 0..count {
            let offset = if self.random.below(12) == 0 { self.random.below(4) } else { index };
            let address = self.address(offset, "%p");
            let byte = self.define(8, format!("load i8, ptr {address}"));
            let wide = self.define(32, format!("zext i8 {byte} to i32"));
            let placed =
                self.define(32, format!("shl i32 {wide}, {}", 8 * if is_reversed { count - 1 - index } else { index }));
            if self.random.below(12) == 0 {
                self.access(8);
            }
            total = self.define(32, format!("or i32 {total}, {placed}"));
        }
    }

    fn diamond(&mut self, width: u32, depth: u32) {
        let condition = if self.random.below(3) == 0 { self.value(1) } else { self.compare(width) };
        let [first, second, join] = ["then", "else", "join"].map(|prefix| self.name(prefix));
        self.line(format!("br i1 {condition}, label %{first}, label %{second}"));
        let dominating = self.values.len();
        let [first, second] = [first, second].map(|block| {
            self.start(&block);
            if self.random.below(3) != 0 {
                self.statements(depth + 1);
            }
            let incoming = format!("[ {}, %{} ]", self.operand(width), self.block);
            self.line(format!("br label %{join}"));
            self.values.truncate(dominating);
            incoming
        });
        self.start(&join);
        self.define(width, format!("phi i{width} {first}, {second}"));
    }

    fn counted_loop(&mut self, width: u32, depth: u32) {
        let [header, latch, exit, next, carried] =
            ["loop", "latch", "exit", "%next", "%carried"].map(|prefix| self.name(prefix));
        let (start, entry) = (self.operand(width), self.block.clone());
        self.line(format!("br label %{header}"));
        self.start(&header);
        let counter = self.define(8, format!("phi i8 [ 0, %{entry} ], [ {next}, %{latch} ]"));
        self.define(width, format!("phi i{width} [ {start}, %{entry} ], [ {carried}, %{latch} ]"));
        self.statements(depth + 1);
        self.line(format!("br label %{latch}"));
        self.start(&latch);
        let (last, step) = (self.value(width), self.random.pick(&[1, 2, 4]));
        self.line(format!("{carried} = add i{width} {last}, 0"));
        self.line(format!("{next} = add nsw i8 {counter}, {step}"));
        let again = self.name("%again");
        self.line(format!("{again} = icmp slt i8 {next}, {}", 3 * step));
        self.line(format!("br i1 {again}, label %{header}, label %{exit}"));
        self.start(&exit);
    }
}
