//! Types, operands and the frame of a generated function. No function makes poison or has undefined behaviour.

use std::collections::BTreeSet;
use std::fmt::Write;

/// The bytes in each of the driver's pools of input.
const POOL: u32 = 2048;

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub is_float: bool,
    pub width: u32,
    /// Zero for a scalar.
    pub lanes: u32,
}

impl Shape {
    pub fn int(width: u32) -> Self {
        Self { is_float: false, width, lanes: 0 }
    }

    pub fn with_lanes(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    pub fn ints(self, width: u32) -> Self {
        Self::int(width).with_lanes(self.lanes)
    }

    pub fn bits(self) -> u32 {
        self.width * self.lanes.max(1)
    }

    pub fn mangled(self) -> String {
        let lanes = if self.lanes == 0 { String::new() } else { format!("v{}", self.lanes) };
        format!("{lanes}{}{}", if self.is_float { 'f' } else { 'i' }, self.width)
    }
}

impl std::fmt::Display for Shape {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.lanes, self.is_float, self.width) {
            (1.., ..) => write!(out, "<{} x {}>", self.lanes, self.with_lanes(0)),
            (_, false, width) => write!(out, "i{width}"),
            (_, _, 16) => out.write_str("half"),
            (_, _, 32) => out.write_str("float"),
            (_, _, 64) => out.write_str("double"),
            _ => out.write_str("fp128"),
        }
    }
}

#[derive(Clone)]
pub struct Operand {
    pub shape: Shape,
    pub name: String,
}

impl std::fmt::Display for Operand {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} {}", self.shape, self.name)
    }
}

#[derive(Clone, Copy, PartialEq, Default, Debug)]
pub enum Target {
    #[default]
    AArch64,
    Amdgpu,
}

#[derive(Default)]
pub struct Generator {
    pub target: Target,
    pub state: u64,
    names: u32,
    slots: String,
    pub body: String,
    /// The slots that hold a large function's variables, with the shapes of their values.
    pub variables: Vec<Operand>,
    /// Declarations and functions that the body needs.
    pub support: String,
    declared: BTreeSet<String>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { state: seed << 32, ..Self::default() }
    }

    /// SplitMix64.
    pub fn next(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        (self.next() % u64::from(limit)) as u32
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    pub fn word<'a>(&mut self, words: &'a str) -> &'a str {
        self.pick(&words.split_whitespace().collect::<Vec<_>>())
    }

    /// All that was generated since the last function. `%shared` is an input that is the same in every round.
    pub fn finish(&mut self, index: usize) -> String {
        let [support, slots, body] = [&mut self.support, &mut self.slots, &mut self.body].map(std::mem::take);
        self.variables.clear();
        format!(
            "{support}define internal void @f{index}(ptr %in, ptr %out, ptr %shared) {{\n{slots}{body}  ret void\n}}\n"
        )
    }

    pub fn slot(&mut self, ty: impl std::fmt::Display) -> String {
        let name = format!("%{}", self.fresh_name());
        writeln!(self.slots, "  {name} = alloca {ty}").unwrap();
        name
    }

    pub fn read(&mut self, variable: &Operand) -> Operand {
        self.emit(variable.shape, format!("load {}, ptr {}", variable.shape, variable.name))
    }

    /// AMDGPU has neither `fp128`, nor division and conversions of integers wider than 64 bits.
    pub fn is_too_wide(&self, width: u32) -> bool {
        self.target == Target::Amdgpu && width > 64
    }

    pub fn lanes(&mut self) -> u32 {
        self.pick(&[1, 2, 2, 2, 3, 4, 4, 4, 5, 7, 8, 8, 8, 13, 16, 16, 20, 32])
    }

    pub fn int_shape(&mut self, lanes: u32) -> Shape {
        let width = match lanes {
            0 if self.one_in(2) => self.pick(&[65, 72, 96, 127, 128, 128, 128, 128, 129, 136, 192, 200, 256]),
            0 if self.one_in(2) => 1 + self.below(64),
            1..6 if self.one_in(6) => self.pick(&[4, 12, 24, 33, 65, 128]),
            _ => self.pick(&[1, 8, 8, 16, 16, 32, 32, 64, 64]),
        };
        Shape::int(width).with_lanes(lanes)
    }

    pub fn float_shape(&mut self, lanes: u32) -> Shape {
        let width = self.pick(if lanes < 4 && !self.is_too_wide(128) {
            &[16, 32, 64, 128][..]
        } else {
            &[16, 32, 32, 32, 64, 64]
        });
        Shape { is_float: true, width, lanes }
    }

    pub fn shape(&mut self) -> Shape {
        let lanes = if self.one_in(3) { 0 } else { self.lanes() };
        if self.one_in(5) { self.float_shape(lanes) } else { self.int_shape(lanes) }
    }

    pub fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn line(&mut self, text: String) {
        writeln!(self.body, "  {text}").unwrap();
    }

    /// An instruction of any type. Returns its name.
    pub fn named(&mut self, text: String) -> String {
        let name = format!("%{}", self.fresh_name());
        self.line(format!("{name} = {text}"));
        name
    }

    pub fn emit(&mut self, shape: Shape, text: String) -> Operand {
        Operand { shape, name: self.named(text) }
    }

    pub fn binary(&mut self, op: &str, left: &Operand, right: &Operand) -> Operand {
        let shape = if op.contains("cmp") { left.shape.ints(1) } else { left.shape };
        self.emit(shape, format!("{op} {left}, {}", right.name))
    }

    pub fn cast(&mut self, op: &str, value: &Operand, shape: Shape) -> Operand {
        if value.shape == shape { value.clone() } else { self.emit(shape, format!("{op} {value} to {shape}")) }
    }

    pub fn select(&mut self, condition: &Operand, if_true: &Operand, if_false: &Operand) -> Operand {
        self.emit(if_true.shape, format!("select {condition}, {if_true}, {if_false}"))
    }

    /// Calls an intrinsic with any result type, and returns the result's name.
    pub fn call(&mut self, result: &str, name: &str, mangling: &[Shape], arguments: &[&Operand]) -> String {
        let name: String = mangling.iter().fold(format!("@llvm.{name}"), |name, shape| name + "." + &shape.mangled());
        let list = |text: fn(&&Operand) -> String| arguments.iter().map(text).collect::<Vec<_>>().join(", ");
        self.declare(format!("{result} {name}({})", list(|argument| argument.shape.to_string())));
        self.named(format!("call {result} {name}({})", list(|argument| argument.to_string())))
    }

    pub fn declare(&mut self, signature: String) {
        if self.declared.insert(signature.clone()) {
            writeln!(self.support, "declare {signature}").unwrap();
        }
    }

    pub fn intrinsic(&mut self, shape: Shape, name: &str, mangling: &[Shape], arguments: &[&Operand]) -> Operand {
        Operand { shape, name: self.call(&shape.to_string(), name, mangling, arguments) }
    }

    pub fn constant(shape: Shape, mut lane: impl FnMut() -> String) -> Operand {
        let lanes: Vec<_> = (0..shape.lanes).map(|_| format!("{} {}", shape.with_lanes(0), lane())).collect();
        Operand { shape, name: if lanes.is_empty() { lane() } else { format!("<{}>", lanes.join(", ")) } }
    }

    /// An integer in every lane. It wraps.
    pub fn splat(shape: Shape, number: i128) -> Operand {
        let unused = 128 - shape.width.min(128);
        Self::constant(shape, || (number << unused >> unused).to_string())
    }

    /// A constant whose lanes are all the same, or each its own.
    pub fn constant_from(&mut self, shape: Shape, mut number: impl FnMut(&mut Self) -> i128) -> Operand {
        if self.one_in(2) {
            return Self::splat(shape, number(self));
        }
        Self::constant(shape, || Self::splat(shape.with_lanes(0), number(self)).name)
    }

    pub fn number(&mut self, width: u32) -> i128 {
        let power = 1i128 << self.below(width.min(128));
        let bits = i128::from(self.next()) << 64 | i128::from(self.next());
        self.pick(&[0, 1, -1, bits % 20, power, power.wrapping_sub(1), power.wrapping_neg(), bits, bits])
    }

    pub fn address(&mut self, base: &str, offset: u32) -> String {
        self.named(format!("getelementptr i8, ptr {base}, i64 {offset}"))
    }

    /// A value from the driver's input.
    pub fn input(&mut self, shape: Shape) -> Operand {
        let (bytes, size) = (shape.bits().div_ceil(8), if shape.is_float { shape.width / 8 } else { 1 });
        let offset = POOL * size.ilog2() + size * self.below((POOL - bytes) / size);
        let base = if !self.variables.is_empty() && self.one_in(3) { "%shared" } else { "%in" };
        let address = self.address(base, offset);
        if shape.width.is_multiple_of(8) {
            return self.emit(shape, format!("load {shape}, ptr {address}, align 1"));
        }
        // LLVM drops the top bit of 33-bit lanes that come from a bitcast and go to a multiplication.
        if shape.lanes != 0 && (!self.one_in(3) || shape.width == 33) {
            let wider =
                shape.ints(shape.width.next_power_of_two().max(8) << self.below(if shape.width == 1 { 4 } else { 1 }));
            let whole = self.input(wider);
            if shape.width == 1 && self.one_in(2) {
                let other = self.input(wider);
                return self.binary("icmp slt", &whole, &other);
            }
            return self.cast("trunc", &whole, shape);
        }
        let whole = self.emit(Shape::int(8 * bytes), format!("load i{}, ptr {address}, align 1", 8 * bytes));
        let bits = self.cast("trunc", &whole, Shape::int(shape.bits()));
        self.cast("bitcast", &bits, shape)
    }

    /// A variable, an input, a constant or an extension.
    pub fn operand(&mut self, shape: Shape) -> Operand {
        let alike: Vec<_> = self.variables.iter().filter(|variable| variable.shape == shape).cloned().collect();
        if !alike.is_empty() && self.one_in(2) {
            let chosen = self.below(alike.len() as u32);
            return self.read(&alike[chosen as usize]);
        }
        match self.below(8) {
            0 | 1 if !shape.is_float => self.constant_from(shape, |this| this.number(shape.width)),
            0 => Operand { shape, name: "zeroinitializer".into() },
            2 if !shape.is_float && shape.width > 1 => {
                let (half, extension) = (self.input(shape.ints(shape.width / 2)), self.word("zext sext"));
                self.cast(extension, &half, shape)
            }
            _ => self.input(shape),
        }
    }

    /// Makes all NaNs alike, since their bits are not defined.
    pub fn without_nans(&mut self, value: &Operand) -> Operand {
        if !value.shape.is_float {
            return value.clone();
        }
        let is_nan = self.binary("fcmp uno", value, value);
        let bits = self.cast("bitcast", value, value.shape.ints(value.shape.width));
        self.select(&is_nan, &Self::splat(bits.shape, -1), &bits)
    }

    /// Stores a result, with no bit undefined.
    pub fn output(&mut self, value: &Operand, offset: u32) {
        let mut value = self.without_nans(value);
        let shape = value.shape;
        if !shape.width.is_multiple_of(8) {
            if shape.lanes != 0 && self.one_in(3) {
                value = self.cast("bitcast", &value, Shape::int(shape.bits()));
            }
            let (width, extension) = (value.shape.width.next_multiple_of(8), self.word("zext sext"));
            value = self.cast(extension, &value, value.shape.ints(width));
        }
        // LLVM miscompiles some stores of this type.
        if value.shape == Shape::int(8).with_lanes(3) {
            value = self.cast("zext", &value, value.shape.ints(16));
        }
        let address = self.address("%out", offset);
        self.line(format!("store {value}, ptr {address}, align 1"));
    }
}
