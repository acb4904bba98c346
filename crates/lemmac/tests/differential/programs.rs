//! Large functions: many variables, any control flow, and calls into the other compiler's code.
//!
//! Each part has a seed of its own, so leaving one out changes no other. That is how a failure is reduced.

use crate::generator::{Generator, Operand, Shape};
use std::collections::BTreeSet;

/// The room in the output for a variable or an argument.
const CELL: u32 = 64;
const MAX_VARIABLES: u32 = 44;
/// Each edge that goes backwards burns one unit, and is not taken once none is left.
const FUEL: u32 = 6;
/// No function has more parts.
pub const MAX_PARTS: usize = 192;

#[derive(Clone)]
pub struct Program {
    pub seed: u64,
    pub left_out: BTreeSet<usize>,
}

impl Program {
    pub fn write(&self, generator: &mut Generator) {
        let mut numbers = 0..;
        let mut part = |generator: &mut Generator, write: &dyn Fn(&mut Generator)| {
            let (seed, state) = (generator.next(), generator.state);
            let is_kept = numbers.next().is_some_and(|number| !self.left_out.contains(&number));
            generator.state = seed;
            is_kept.then(|| write(generator));
            generator.state = state;
            is_kept
        };
        generator.state = self.seed << 32;
        let shapes: Vec<Shape> = (0..generator.pick(&[2, 3, 8])).map(|_| generator.variable_shape()).collect();
        for _ in 0..generator.pick(&[3, 6, 6, 12, 20, MAX_VARIABLES]) {
            let shape = generator.pick(&shapes);
            let variable = Operand { shape, name: generator.slot(shape) };
            generator.line(format!("store {shape} zeroinitializer, ptr {}", variable.name));
            generator.variables.push(variable.clone());
            part(generator, &|generator| {
                let value = generator.input(shape);
                generator.line(format!("store {value}, ptr {}", variable.name));
            });
        }
        let (fuel, count) = (generator.slot("i32"), 1 + generator.below(10));
        generator.line(format!("store i32 {FUEL}, ptr {fuel}\n  br label %b0"));
        for block in 0..count {
            generator.line(format!("b{block}:"));
            for _ in 0..generator.below(5) {
                part(generator, &Generator::step);
            }
            let (other, next) = (generator.below(count + 1), block + 1);
            if !part(generator, &|generator| generator.branch(other, next, (other <= block).then_some(&fuel))) {
                generator.line(format!("br label %b{next}"));
            }
        }
        generator.line(format!("b{count}:"));
        for (position, variable) in (0..).zip(generator.variables.clone()) {
            part(generator, &|generator| {
                let value = generator.read(&variable);
                generator.output(&value, CELL * position);
            });
        }
    }
}

impl Generator {
    fn variable_shape(&mut self) -> Shape {
        let shape = if self.one_in(2) { Shape::int(self.pick(&[8, 32, 32, 64, 64])) } else { self.shape() };
        if shape.lanes.max(1) * shape.width.div_ceil(8) <= CELL { shape } else { shape.with_lanes(2) }
    }

    fn any_variable(&mut self) -> Operand {
        let position = self.below(self.variables.len() as u32);
        self.variables[position as usize].clone()
    }

    fn any_value(&mut self) -> Operand {
        let variable = self.any_variable();
        self.read(&variable)
    }

    fn step(&mut self) {
        let mut value = if self.one_in(10) { self.call_across() } else { self.any_value() };
        for _ in 0..self.pick(&[1, 1, 2, 3]) {
            value = self.operation(&value);
        }
        let variable = self.any_variable();
        let (old, mut new) = (self.read(&variable), self.convert(&value, variable.shape));
        // Mostly the old value counts too, so that a wrong one reaches the output.
        if !self.one_in(4) {
            let name = self.word(if old.shape.is_float { "fadd fsub" } else { "add sub xor" });
            new = self.binary(name, &old, &new);
        }
        self.line(format!("store {new}, ptr {}", variable.name));
    }

    fn convert(&mut self, value: &Operand, shape: Shape) -> Operand {
        if value.shape == shape {
            return value.clone();
        }
        let mut bits = self.without_nans(value);
        if bits.shape.lanes != shape.lanes && bits.shape.lanes != 0 {
            let lane = self.below(bits.shape.lanes);
            bits = self.emit(bits.shape.with_lanes(0), format!("extractelement {bits}, i32 {lane}"));
        }
        let (width, extension) = (if shape.is_float { 12 } else { shape.width }, self.word("zext sext"));
        bits = self.cast(if width < bits.shape.width { "trunc" } else { extension }, &bits, bits.shape.ints(width));
        let converted = self.cast("sitofp", &bits, shape.with_lanes(bits.shape.lanes));
        if converted.shape == shape {
            return converted;
        }
        let (vector, lane) = (self.operand(shape), self.below(shape.lanes));
        self.emit(shape, format!("insertelement {vector}, {converted}, i32 {lane}"))
    }

    fn branch(&mut self, taken: u32, next: u32, fuel: Option<&String>) {
        let shape = Shape::int(self.pick(&[1, 2, 8, 32, 64]));
        let value = if self.one_in(3) { self.input(shape) } else { self.any_value() };
        let (value, other, predicate) =
            (self.convert(&value, shape), self.operand(shape), self.word("eq ne ult sgt sle"));
        let mut condition = self.binary(&format!("icmp {predicate}"), &value, &other);
        if let Some(fuel) = fuel {
            let left = self.emit(Shape::int(32), format!("load i32, ptr {fuel}"));
            let [less, has_some] =
                ["sub", "icmp sge"].map(|name| self.binary(name, &left, &Self::splat(left.shape, 1)));
            self.line(format!("store {less}, ptr {fuel}"));
            condition = self.binary("and", &condition, &has_some);
        }
        self.line(format!("br {condition}, label %b{taken}, label %b{next}"));
    }

    /// A type that the calling convention covers.
    fn argument_shape(&mut self) -> Shape {
        let scalar = if self.one_in(2) { self.float_shape(0) } else { Shape::int(self.pick(&[1, 8, 16, 32, 64, 128])) };
        let is_vector = (8..=64).contains(&scalar.width) && self.one_in(3);
        scalar.with_lanes(if is_vector { self.pick(&[128, 128, 256]) / scalar.width } else { 0 })
    }

    /// Each module defines the callee as `@own.NAME`, and calls the other's. It outputs its arguments and returns one.
    fn call_across(&mut self) -> Operand {
        let (name, count) = (self.fresh_name(), 1 + self.below(20));
        let (mut arguments, mut parameters, mut received) = (String::new(), String::new(), Vec::new());
        let mut callee = String::new();
        for position in 0..count {
            let shape = self.argument_shape();
            let (value, members) = (self.operand(shape), self.pick(&[0, 0, 0, 0, 2, 4]));
            let (mut ty, mut passed, member) = (shape.to_string(), value.name.clone(), self.below(members.max(1)));
            let mut parameter = Operand { shape, name: format!("%a{position}") };
            if members > 0 && (32..=128).contains(&shape.bits()) {
                ty = format!("[{members} x {shape}]");
                passed = self.named(format!("insertvalue {ty} zeroinitializer, {value}, {member}"));
                parameter.name += ".member";
                callee += &format!("  {} = extractvalue {ty} %a{position}, {member}\n", parameter.name);
            } else if !shape.is_float && shape.bits() < 32 {
                ty += self.pick(&["", " signext", " zeroext"]);
            }
            arguments += &format!(", {ty} {passed}");
            parameters += &format!(", {ty} %a{position}");
            received.push(parameter);
        }
        let caller = std::mem::replace(&mut self.body, callee);
        (MAX_VARIABLES..).zip(&received).for_each(|(cell, parameter)| self.output(parameter, CELL * cell));
        let (callee, result) = (std::mem::replace(&mut self.body, caller), &received[self.below(count) as usize]);
        let (shape, parameters) = (result.shape, format!("(ptr %out{parameters})"));
        self.support += &format!("define {shape} @own.{name}{parameters} noinline {{\n{callee}  ret {result}\n}}\n");
        self.support += &format!("declare {shape} @other.{name}{parameters}\n");
        self.emit(shape, format!("call {shape} @other.{name}(ptr %out{arguments})"))
    }
}
