//! Random functions that move lanes about: inserts, extracts, shuffles and bitcasts around a few operations.

use lemmac_rules::Random;
use std::fmt::Write;

/// The number of lanes, or zero for a scalar, and their width.
type Shape = (u64, u64);

const SHAPES: [Shape; 10] = [(4, 4), (2, 8), (4, 4), (2, 4), (4, 8), (1, 8), (3, 4), (0, 4), (0, 8), (0, 16)];
const OPERATIONS: [&str; 14] = [
    "add nsw",
    "sub",
    "mul nuw",
    "mul",
    "shl nsw",
    "lshr",
    "and",
    "or",
    "or disjoint",
    "xor",
    "udiv",
    "sdiv",
    "urem",
    "add",
];
const MAX_DEPTH: u64 = 5;

struct Writer<'a> {
    random: &'a mut Random,
    parameters: Vec<String>,
    body: String,
    values: Vec<(Shape, String)>,
    /// Shuffles like to repeat it.
    last_mask: Vec<String>,
}

fn name((lanes, width): Shape) -> String {
    if lanes == 0 { format!("i{width}") } else { format!("<{lanes} x i{width}>") }
}

fn bits((lanes, width): Shape) -> u64 {
    lanes.max(1) * width
}

impl Writer<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        (!choices.is_empty()).then(|| choices[self.random.below(choices.len() as u64) as usize].clone())
    }

    fn shape(&mut self, suits: impl Fn(Shape) -> bool) -> Option<Shape> {
        self.pick(&SHAPES.into_iter().filter(|&shape| suits(shape)).collect::<Vec<_>>())
    }

    fn constant(&mut self, (lanes, width): Shape) -> String {
        let numbers = ["0", "1", "0", "1", "poison", "-1", "2", "3", "4", "4"];
        let mut number = || self.pick(&numbers[..if width == 1 { 5 } else { 10 }]).unwrap_or_default();
        if lanes == 0 {
            return number().into();
        }
        format!("<{}>", (0..lanes).map(|_| format!("i{width} {}", number())).collect::<Vec<_>>().join(", "))
    }

    fn leaf(&mut self, shape: Shape) -> String {
        let known: Vec<_> = self.values.iter().filter(|value| value.0 == shape).map(|value| value.1.clone()).collect();
        match (self.random.below(6), self.pick(&known)) {
            (0, _) => self.constant(shape),
            (1..4, Some(known)) => known,
            _ => {
                let argument = format!("%a{}", self.parameters.len());
                self.parameters.push(format!("{} {argument}", name(shape)));
                self.values.push((shape, argument.clone()));
                argument
            }
        }
    }

    fn value(&mut self, shape: Shape, depth: u64) -> String {
        let is_inner = self.random.below(MAX_DEPTH) >= depth;
        let Some(text) = is_inner.then(|| self.instruction(shape, depth + 1)).flatten() else {
            return self.leaf(shape);
        };
        let value = format!("%v{}", self.values.len());
        writeln!(self.body, "  {value} = {text}").unwrap();
        self.values.push((shape, value.clone()));
        value
    }

    fn typed(&mut self, shape: Shape, depth: u64) -> String {
        format!("{} {}", name(shape), self.value(shape, depth))
    }

    fn index(&mut self, lanes: u64) -> String {
        if self.random.below(8) == 0 {
            self.typed((0, 4), MAX_DEPTH)
        } else {
            format!("i32 {}", self.random.below(lanes))
        }
    }

    fn shuffle(&mut self, (lanes, width): Shape, depth: u64) -> Option<String> {
        let source = self.shape(|other| other.0 != 0 && other.1 == width)?;
        let first = self.typed(source, depth);
        let second =
            if self.random.below(2) == 0 { self.typed(source, depth) } else { format!("{} poison", name(source)) };
        let style = self.random.below(4);
        let fits = |pick: &String| pick.parse().map_or(true, |pick: u64| pick < 2 * source.0);
        if style != 0 || self.last_mask.len() as u64 != lanes || !self.last_mask.iter().all(fits) {
            let pick = |lane: u64| match self.random.below(8) {
                0 => "poison".into(),
                coin if style == 1 => (lane % source.0 + coin % 2 * source.0).to_string(),
                _ => self.random.below(if style == 2 { source.0 } else { 2 * source.0 }).to_string(),
            };
            self.last_mask = (0..lanes).map(pick).collect();
        }
        Some(format!("shufflevector {first}, {second}, <{lanes} x i32> <i32 {}>", self.last_mask.join(", i32 ")))
    }

    fn instruction(&mut self, shape @ (lanes, width): Shape, depth: u64) -> Option<String> {
        let (op, source) = match self.random.below(12) {
            0..5 if lanes == 0 => {
                let source = self.shape(|other| other.0 != 0 && other.1 == width)?;
                return Some(format!("extractelement {}, {}", self.typed(source, depth), self.index(source.0)));
            }
            0..3 => return self.shuffle(shape, depth),
            3..5 => {
                let (vector, scalar) = (self.typed(shape, depth), self.typed((0, width), depth));
                return Some(format!("insertelement {vector}, {scalar}, {}", self.index(lanes)));
            }
            5..7 => ("bitcast", self.shape(|other| other != shape && bits(other) == bits(shape))?),
            7 => {
                let source = self.shape(|other| other.0 == lanes && other.1 != width)?;
                (if source.1 > width { "trunc" } else { self.pick(&["zext", "sext"])? }, source)
            }
            8 => {
                let condition = (self.pick(&[0, lanes])?, 1);
                let condition = self.typed(condition, MAX_DEPTH);
                return Some(format!("select {condition}, {}, {}", self.typed(shape, depth), self.typed(shape, depth)));
            }
            choice => {
                let (op, left) = (self.pick(&OPERATIONS)?, self.typed(shape, depth));
                let right = if choice == 9 { self.value(shape, depth) } else { self.constant(shape) };
                return Some(format!("{op} {left}, {right}"));
            }
        };
        Some(format!("{op} {} to {}", self.typed(source, depth), name(shape)))
    }
}

pub fn function(title: &str, random: &mut Random) -> String {
    let (parameters, body, values, last_mask) = Default::default();
    let mut writer = Writer { random, parameters, body, values, last_mask };
    let shape = writer.shape(|_| true).unwrap();
    let result = writer.typed(shape, 0);
    format!("define {} @{title}({}) {{\n{}  ret {result}\n}}\n", name(shape), writer.parameters.join(", "), writer.body)
}
