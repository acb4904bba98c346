//! Random loop-free functions: a few patterns of rules and random operations that feed each other. Patterns are bent,
//! so that some just miss their rule, and get flags, poison lanes, extra uses, and conditions that guard them.

use crate::pieces::Piece;
use lemmac_rules::Random;
use regex_lite::{Captures, Regex};
use std::sync::LazyLock;

const INTEGERS: [&str; 12] =
    ["i1", "i2", "i3", "i4", "i4", "i5", "i7", "i8", "i13", "<2 x i4>", "<3 x i5>", "<4 x i1>"];
const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
/// Each word may stand for another of its group.
const SIBLINGS: [&[&str]; 8] = [
    &["add", "sub", "mul", "shl"],
    &["and", "xor"],
    &["lshr", "ashr", "udiv", "sdiv"],
    &["urem", "srem"],
    &["smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"],
    &["fadd", "fsub", "fmul"],
    &["oeq", "one", "olt", "ole", "ogt", "oge", "ord", "uno", "ueq", "une"],
    &["ult", "ule", "ugt", "uge"],
];
const FLAGS: [(&str, &[&str]); 7] = [
    ("add sub mul shl trunc", &["nuw", "nsw"]),
    ("lshr ashr udiv sdiv", &["exact"]),
    ("or", &["disjoint"]),
    ("zext uitofp", &["nneg"]),
    ("icmp", &["samesign"]),
    ("fadd fsub fmul fdiv fneg", &["nnan", "ninf", "nsz"]),
    ("fcmp", &["nnan", "ninf"]),
];

static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"%\d+").unwrap());
static SPLAT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"splat \((i\d+) (-?\d+)\)").unwrap());
static LAST_NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r", (-?\d{1,9})$").unwrap());

struct Generator<'a> {
    random: &'a mut Random,
    parameters: Vec<String>,
    text: String,
    /// Names and types.
    values: Vec<(String, String)>,
}

/// The lanes, or zero, and the width.
fn shape(ty: &str) -> Option<(usize, u32)> {
    let (lanes, element) = ty.trim_matches(['<', '>']).split_once(" x ").unwrap_or(("0", ty));
    Some((lanes.parse().ok()?, element.strip_prefix('i')?.parse().ok()?))
}

fn with_width(lanes: usize, width: u32) -> String {
    if lanes == 0 { format!("i{width}") } else { format!("<{lanes} x i{width}>") }
}

pub fn function(name: &str, pieces: &[Piece], random: &mut Random) -> String {
    let mut generator = Generator { random, parameters: Vec::new(), text: String::new(), values: Vec::new() };
    let mut guards = Vec::new();
    for step in 0..*generator.random.pick(&[1, 1, 2, 2, 3, 5]) {
        let last = generator.values.last().map(|value| value.1.clone());
        if step > 0 && generator.one_in(5) {
            guards.extend(generator.guard(step));
        }
        let takes_last = |piece: &&Piece| last.as_ref().is_none_or(|ty| piece.parameters.contains(ty));
        let fitting: Vec<&Piece> = pieces.iter().filter(takes_last).collect();
        if fitting.is_empty() || generator.one_in(3) {
            let ty =
                last.filter(|ty| shape(ty).is_some()).unwrap_or_else(|| generator.random.pick(&INTEGERS).to_string());
            (0..=generator.random.below(3)).for_each(|_| drop(generator.operation(&ty)));
        } else {
            let piece = generator.random.pick(&fitting);
            generator.piece(piece);
        }
    }
    let (mut result, mut ty) = generator.values.last().cloned().unwrap();
    if generator.one_in(4) {
        let (other, other_type) = generator.random.pick(&generator.values).clone();
        let pair = format!("{{{ty}, {other_type}}}");
        let first = generator.define(&pair, format!("insertvalue {pair} poison, {ty} {result}, 0"));
        (result, ty) = (generator.define(&pair, format!("insertvalue {pair} {first}, {other_type} {other}, 1")), pair);
    }
    let Generator { parameters, text, .. } = generator;
    let exits: String = guards.iter().map(|label| format!("{label}:\n  ret {ty} zeroinitializer\n")).collect();
    format!("define {ty} @{name}({}) {{\n{text}  ret {ty} {result}\n{exits}}}\n", parameters.join(", "))
}

impl Generator<'_> {
    fn one_in(&mut self, count: u64) -> bool {
        self.random.below(count) == 0
    }

    fn define(&mut self, ty: &str, operation: String) -> String {
        let name = format!("%v{}", self.values.len());
        self.text += &format!("  {name} = {operation}\n");
        self.values.push((name.clone(), ty.into()));
        name
    }

    fn parameter(&mut self, ty: &str) -> String {
        let name = format!("%a{}", self.values.len());
        let promise = if self.one_in(8) { " noundef" } else { "" };
        self.parameters.push(format!("{ty}{promise} {name}"));
        self.values.push((name.clone(), ty.into()));
        name
    }

    fn value(&mut self, ty: &str) -> String {
        let fitting: Vec<String> =
            self.values.iter().rev().filter(|value| value.1 == ty).map(|value| value.0.clone()).collect();
        let reach = *self.random.pick(&[0, 1, 1, 2, 3, 8]).min(&fitting.len());
        if reach == 0 { self.parameter(ty) } else { self.random.pick(&fitting[..reach]).clone() }
    }

    fn constant(&mut self, (lanes, width): (usize, u32)) -> String {
        let number =
            |this: &mut Self| this.random.number(lemmac_ir::Type::int(width), width, &[]).to_signed().to_string();
        let first = number(self);
        let lane = |_| match self.random.below(8) {
            0 => format!("i{width} poison"),
            1 | 2 => format!("i{width} {}", number(self)),
            _ => format!("i{width} {first}"),
        };
        if lanes == 0 { first } else { format!("<{}>", (0..lanes).map(lane).collect::<Vec<_>>().join(", ")) }
    }

    fn operand(&mut self, ty: &str) -> String {
        shape(ty).filter(|_| self.one_in(2)).map(|shape| self.constant(shape)).unwrap_or_else(|| self.value(ty))
    }

    fn compare(&mut self, ty: &str, lanes: usize) -> String {
        let (left, right, predicate) = (self.value(ty), self.operand(ty), self.random.pick(&PREDICATES));
        let compare = self.with_flag(format!("icmp {predicate} {ty} {left}, {right}"));
        self.define(&with_width(lanes, 1), compare)
    }

    /// Lets what follows rely on a compare. Returns the label of a block that is yet to be written.
    fn guard(&mut self, step: usize) -> Option<String> {
        let ty = self.random.pick(&self.values).1.clone();
        shape(&ty).filter(|shape| shape.0 == 0)?;
        let condition = self.compare(&ty, 0);
        let mut labels = [format!("on{step}"), format!("off{step}")];
        if self.one_in(3) {
            self.text += &format!("  call void @llvm.assume(i1 {condition})\n");
            return None;
        }
        self.text += &format!("  br i1 {condition}, label %{}, label %{}\n", labels[0], labels[1]);
        labels.rotate_left(self.random.below(2) as usize);
        self.text += &format!("{}:\n", labels[0]);
        labels.into_iter().last()
    }

    /// Requires an integer type, which the result has too.
    fn operation(&mut self, ty: &str) -> String {
        let ((lanes, width), [left, right]) = (shape(ty).unwrap(), [self.value(ty), self.operand(ty)]);
        let call = |name: &str, more: String| format!("call {ty} @llvm.{name}({ty} {left}{more})");
        let operation = match self.random.below(24) {
            0..5 => format!("{} {ty} {left}, {right}", self.random.pick(&["add", "add", "sub", "mul"])),
            5..10 => format!("{} {ty} {left}, {right}", self.random.pick(&["and", "or", "xor"])),
            10..13 => format!("{} {ty} {left}, {right}", self.random.pick(&["shl", "lshr", "ashr"])),
            13 => format!("{} {ty} {right}, {left}", self.random.pick(&["shl", "lshr", "ashr", "sub"])),
            14 => format!("{} {ty} {left}, {right}", self.random.pick(&["udiv", "sdiv", "urem", "srem"])),
            15 | 16 => call(self.random.pick::<&str>(SIBLINGS[4]), format!(", {ty} {right}")),
            17 => call(self.random.pick::<&str>(&["abs", "ctlz", "cttz"]), format!(", i1 {}", self.one_in(2))),
            18 | 19 => {
                let other = *self.random.pick(&[1, width + 1, width + 4, width.div_ceil(2)]);
                let cast = if other > width { "trunc" } else { self.random.pick(&["zext", "sext"]) };
                let (source, from) = (self.value(&with_width(lanes, other)), with_width(lanes, other));
                if other == width { format!("freeze {ty} {left}") } else { format!("{cast} {from} {source} to {ty}") }
            }
            20 if lanes > 0 => {
                let lane = |_| {
                    if self.one_in(8) {
                        "i32 poison".into()
                    } else {
                        format!("i32 {}", self.random.below(2 * lanes as u64))
                    }
                };
                let mask = (0..lanes).map(lane).collect::<Vec<_>>().join(", ");
                format!("shufflevector {ty} {left}, {ty} {right}, <{lanes} x i32> <{mask}>")
            }
            21 if lanes > 0 => {
                let (element, [from, to]) = (format!("i{width}"), [0; 2].map(|_| self.random.below(lanes as u64)));
                let lane = self.define(&element, format!("extractelement {ty} {right}, i32 {from}"));
                format!("insertelement {ty} {left}, {element} {lane}, i32 {to}")
            }
            _ => format!("select {} {}, {ty} {left}, {ty} {right}", with_width(lanes, 1), self.compare(ty, lanes)),
        };
        let operation = self.with_flag(operation);
        self.define(ty, operation)
    }

    fn with_flag(&mut self, operation: String) -> String {
        let (opcode, rest) = operation.split_once(' ').unwrap();
        let flags = FLAGS.iter().find(|flags| flags.0.split(' ').any(|name| name == opcode));
        match flags.filter(|_| self.one_in(4)).map(|flags| self.random.pick(flags.1)) {
            Some(flag) if !rest.contains(flag) => format!("{opcode} {flag} {rest}"),
            _ => operation,
        }
    }

    fn bend(&mut self, operation: &str) -> String {
        let has_word = |word: &&&str| operation.split([' ', '.']).any(|found| found == **word);
        let sibling = SIBLINGS.iter().find_map(|group| Some((group.iter().find(has_word)?, group)));
        let step = *self.random.pick(&[-1, 1]);
        match (self.random.below(3), sibling) {
            (0, Some((word, group))) => operation.replacen(word, self.random.pick::<&str>(group), 1),
            (1, _) => LAST_NUMBER
                .replace(operation, |found: &Captures| match operation.starts_with("extractvalue") {
                    true => found[0].to_string(),
                    false => format!(", {}", (found[1].parse::<i64>().unwrap() + step).max(-1)),
                })
                .into(),
            _ => ["nuw ", "nsw ", "exact ", "disjoint ", "nneg ", "nnan ", "ninf ", "nsz "].iter().fold(
                operation.into(),
                |text: String, flag| if self.one_in(2) { text.replace(flag, "") } else { text },
            ),
        }
    }

    fn piece(&mut self, piece: &Piece) {
        let mut names = std::collections::HashMap::new();
        let mut last = self.values.last().cloned();
        for (index, ty) in piece.parameters.iter().enumerate() {
            let name = match (last.take_if(|last| last.1 == *ty && self.random.below(4) > 0), self.random.below(12)) {
                (Some(last), _) => last.0,
                (_, 0 | 1) if shape(ty).is_some() => self.operation(ty),
                (_, 2) => self.operand(ty),
                _ => self.parameter(ty),
            };
            names.insert(format!("%{index}"), name);
        }
        for [name, ty, operation] in &piece.lines {
            let operation = if self.one_in(8) { self.bend(operation) } else { operation.clone() };
            let operation = NAME.replace_all(&operation, |found: &Captures| names[&found[0]].clone()).into_owned();
            let operation = SPLAT.replace_all(&operation, |found: &Captures| {
                let other = self.random.pick(&["poison", "poison", "0", "1", &found[2]]).to_string();
                let is_pair = operation.split(['<', '>']).skip(1).step_by(2).all(|ty| ty.starts_with("2 x "));
                if is_pair { format!("<{0} {1}, {0} {other}>", &found[1], &found[2]) } else { found[0].into() }
            });
            let operation = self.with_flag(operation.into_owned());
            names.insert(name.clone(), self.define(ty, operation));
        }
    }
}
