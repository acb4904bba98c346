//! One random operation on a value.

use crate::generator::{Generator, Operand, Shape, Target};

impl Generator {
    pub fn operation(&mut self, value: &Operand) -> Operand {
        match self.below(12) {
            0 => self.movement(value),
            1..4 if value.shape.lanes != 0 => self.vector_operation(value),
            _ if value.shape.is_float => self.float_operation(value),
            _ => self.integer_operation(value),
        }
    }

    /// A value whose lanes are all below `limit`.
    fn bounded(&mut self, shape: Shape, limit: u32) -> Operand {
        if self.one_in(2) {
            return self.constant_from(shape, |this| this.below(limit).into());
        }
        let any = self.input(shape);
        let masked = self.binary("and", &any, &Self::splat(shape, (limit.next_power_of_two() - 1).into()));
        if limit.is_power_of_two() {
            return masked;
        }
        let fits = self.binary("icmp ult", &masked, &Self::splat(shape, limit.into()));
        self.select(&fits, &masked, &Self::splat(shape, 0))
    }

    fn integer_operation(&mut self, value: &Operand) -> Operand {
        let (shape, no) = (value.shape, Self::splat(Shape::int(1), 0));
        let name = self.word(
            "add add sub sub mul mul and or xor shl shl lshr lshr ashr ashr udiv urem sdiv srem icmp icmp icmp smin smax \
             umin umax sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat abs ctlz cttz ctpop bswap bitreverse fshl \
             fshr scmp ucmp overflow overflow resize resize resize resize resize sitofp uitofp flags flags flags",
        );
        match name {
            "udiv" | "urem" | "sdiv" | "srem" | "sitofp" | "uitofp" if self.is_too_wide(shape.width) => value.clone(),
            "flags" if shape.width > 3 => self.with_flags(value),
            "shl" | "lshr" | "ashr" => {
                let amount = self.bounded(shape, shape.width);
                self.binary(name, value, &amount)
            }
            "sshl.sat" | "ushl.sat" => {
                let amount = self.bounded(shape, shape.width);
                self.intrinsic(shape, name, &[shape], &[value, &amount])
            }
            "udiv" | "urem" | "sdiv" | "srem" if shape.width > 2 => {
                let divisor = if self.one_in(2) {
                    self.constant_from(shape, |this| (2 + this.below((1 << (shape.width.min(12) - 1)) - 2)).into())
                } else {
                    let any = self.operand(shape);
                    let next = self.binary("add", &any, &Self::splat(shape, 1));
                    let traps = self.binary("icmp ult", &next, &Self::splat(shape, 2));
                    self.select(&traps, &Self::splat(shape, -3), &any)
                };
                self.binary(name, value, &divisor)
            }
            "icmp" => {
                let (other, predicate) = (self.operand(shape), self.word("eq ne ult ule ugt uge slt sle sgt sge"));
                self.binary(&format!("icmp {predicate}"), value, &other)
            }
            "smin" | "smax" | "umin" | "umax" | "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" => {
                let other = self.operand(shape);
                self.intrinsic(shape, name, &[shape], &[value, &other])
            }
            "abs" | "ctlz" | "cttz" => self.intrinsic(shape, name, &[shape], &[value, &no]),
            "ctpop" | "bitreverse" => self.intrinsic(shape, name, &[shape], &[value]),
            "bswap" if shape.width.is_multiple_of(16) => self.intrinsic(shape, name, &[shape], &[value]),
            // LLVM cannot compile the others.
            "fshl" | "fshr" if shape.width <= 128 || shape.width.is_power_of_two() => {
                let (low, amount) =
                    (if self.one_in(2) { value.clone() } else { self.operand(shape) }, self.operand(shape));
                self.intrinsic(shape, name, &[shape], &[value, &low, &amount])
            }
            "scmp" | "ucmp" => {
                let (other, result) = (self.operand(shape), shape.ints(self.pick(&[2, 8, 32])));
                self.intrinsic(result, name, &[result, shape], &[value, &other])
            }
            "overflow" => {
                let (other, name) = (self.operand(shape), self.word("sadd uadd ssub usub smul umul"));
                let ty = format!("{{ {shape}, {} }}", shape.ints(1));
                let pair = self.call(&ty, &format!("{name}.with.overflow"), &[shape], &[value, &other]);
                let result = self.emit(shape, format!("extractvalue {ty} {pair}, 0"));
                let flag = self.emit(shape.ints(1), format!("extractvalue {ty} {pair}, 1"));
                let flag = self.cast("sext", &flag, shape);
                self.binary("xor", &result, &flag)
            }
            "sitofp" | "uitofp" => {
                let mut result = self.float_shape(shape.lanes);
                // LLVM's own expansion does not round these correctly.
                if shape.width > 128 || (shape.width == 64 && shape.lanes != 0) {
                    result.width = 64;
                }
                self.cast(name, value, result)
            }
            "add" | "sub" | "mul" | "and" | "or" | "xor" => {
                let other = self.operand(shape);
                if self.one_in(4) { self.binary(name, &other, value) } else { self.binary(name, value, &other) }
            }
            _ => {
                let (result, extension) = (self.int_shape(shape.lanes), self.word("zext sext"));
                self.cast(if result.width < shape.width { "trunc" } else { extension }, value, result)
            }
        }
    }

    /// Flags that hold, since the operands are made small first.
    fn with_flags(&mut self, value: &Operand) -> Operand {
        let (shape, other) = (value.shape, self.operand(value.shape));
        let half = Self::splat(shape, (shape.width / 2 + 1).into());
        let [left, right] = [value, &other].map(|operand| self.binary("lshr", operand, &half));
        let raised = self.binary("shl nuw", &left, &half);
        match self.pick(&["add nuw nsw", "sub nsw", "mul nuw nsw", "icmp samesign ult", "or disjoint", "ashr exact"]) {
            name @ "or disjoint" => self.binary(name, &raised, &right),
            name @ "ashr exact" => self.binary(name, &raised, &Self::splat(shape, 2)),
            name => self.binary(name, &left, &right),
        }
    }

    fn float_operation(&mut self, value: &Operand) -> Operand {
        let shape = value.shape;
        let name = self.word(
            "fadd fsub fmul fdiv frem fneg fabs sqrt floor ceil trunc rint nearbyint round roundeven sin copysign \
             minimum maximum fma fcmp fcmp fcmp fcmp resize resize fptosi fptoui fptosi.sat fptoui.sat is.fpclass",
        );
        match name {
            "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => {
                let other = self.operand(shape);
                self.binary(name, value, &other)
            }
            // Its result depends on the library.
            "sin" if self.target == Target::Amdgpu => value.clone(),
            "fneg" => self.emit(shape, format!("fneg {value}")),
            // LLVM cannot compile these.
            "minimum" | "maximum" if shape.width == 128 => value.clone(),
            "copysign" | "minimum" | "maximum" => {
                let other = self.input(shape);
                self.intrinsic(shape, name, &[shape], &[value, &other])
            }
            "fma" if shape.width != 16 => {
                let (factor, addend) = (self.input(shape), self.operand(shape));
                let result = self.intrinsic(shape, name, &[shape], &[value, &factor, &addend]);
                // LLVM would fold a negation of it into `fnmadd`, which can give the other zero.
                self.pass_through_memory(&result)
            }
            "fcmp" | "fma" => {
                let predicate = self.word("false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true");
                let other = self.operand(shape);
                self.binary(&format!("fcmp {predicate}"), value, &other)
            }
            "resize" => {
                let result = self.float_shape(shape.lanes);
                self.cast(if result.width < shape.width { "fptrunc" } else { "fpext" }, value, result)
            }
            "fptosi" | "fptoui" => {
                let mut result = self.int_shape(shape.lanes);
                result.width = if self.is_too_wide(result.width) { 64 } else { result.width.max(2) };
                let limit =
                    Self::splat(shape.ints(64), 1 << (result.width - 1).min(if shape.width == 16 { 15 } else { 62 }));
                let limit = self.cast("uitofp", &limit, shape);
                let magnitude = self.intrinsic(shape, "fabs", &[shape], &[value]);
                let fits = self.binary("fcmp olt", &magnitude, &limit);
                let zero = Operand { shape, name: "zeroinitializer".into() };
                let safe = self.select(&fits, if name == "fptosi" { value } else { &magnitude }, &zero);
                self.cast(name, &safe, result)
            }
            "fptosi.sat" | "fptoui.sat" => {
                let mut result = self.int_shape(shape.lanes);
                result.width = if self.is_too_wide(result.width) { 64 } else { result.width.min(128) };
                self.intrinsic(result, name, &[result, shape], &[value])
            }
            "is.fpclass" => {
                // Whether a NaN that was computed is quiet is not defined.
                let others = if self.one_in(4) { 0 } else { self.below(256) << 2 };
                let classes = others | self.pick(&[0, 3]);
                self.intrinsic(shape.ints(1), name, &[shape], &[value, &Self::splat(Shape::int(32), classes.into())])
            }
            _ => self.intrinsic(shape, name, &[shape], &[value]),
        }
    }

    fn vector_operation(&mut self, value: &Operand) -> Operand {
        let (shape, element) = (value.shape, value.shape.with_lanes(0));
        match self.word("extract insert shuffle shuffle shuffle shuffle reverse reduce reduce") {
            "reverse" => self.intrinsic(shape, "vector.reverse", &[shape], &[value]),
            "extract" => {
                let index = self.bounded(Shape::int(32), shape.lanes);
                self.emit(element, format!("extractelement {value}, {index}"))
            }
            "insert" => {
                let (scalar, index) = (self.operand(element), self.bounded(Shape::int(64), shape.lanes));
                self.emit(shape, format!("insertelement {value}, {scalar}, {index}"))
            }
            "shuffle" => self.shuffle(value),
            _ if shape.is_float => {
                let (start, name) = (self.input(element), self.word("vector.reduce.fadd vector.reduce.fmul"));
                self.intrinsic(element, name, &[shape], &[&start, value])
            }
            _ => {
                let name = self.word("add add mul and or xor smin smax umin umax");
                self.intrinsic(element, &format!("vector.reduce.{name}"), &[shape], &[value])
            }
        }
    }

    /// Mostly of the patterns that have instructions.
    fn shuffle(&mut self, value: &Operand) -> Operand {
        let (count, other) = (value.shape.lanes, self.operand(value.shape));
        let some = self.lanes();
        let mut lanes = self.pick(&[count, count, count, count.div_ceil(2), 2 * count, some]).min(32);
        if lanes * value.shape.width > 2048 {
            lanes = count;
        }
        let (kind, start, odd, group) =
            (self.below(9), self.below(2 * count), self.below(2), self.pick(&[1, 3, 7, 15]));
        let (sources, swap) = (self.pick(&[1, 2, 2]) * count, self.pick(&[0, 0, count]));
        let mut indices = 0..;
        let mask = Self::constant(Shape::int(32).with_lanes(lanes), || {
            let lane = indices.next().unwrap_or(0);
            let pick = match kind {
                0 => start,
                1 => start + lane,
                2 => odd * count / 2 + lane,
                3 => 2 * lane + odd,
                4 => odd * count / 2 + lane / 2 + lane % 2 * count,
                5 => lane - lane % 2 + odd + lane % 2 * count,
                6 => lane ^ group,
                7 if lane != start % lanes => lane,
                _ => self.below(2 * count),
            };
            ((pick + swap) % sources).to_string()
        });
        self.emit(value.shape.with_lanes(lanes), format!("shufflevector {value}, {other}, {mask}"))
    }

    /// An operation that only moves bits.
    fn movement(&mut self, value: &Operand) -> Operand {
        let shape = value.shape;
        match self.word("freeze select select bitcast bitcast memory call phi aggregate splat") {
            "freeze" => self.emit(shape, format!("freeze {value}")),
            "select" => {
                let condition = if self.one_in(3) { Shape::int(1) } else { shape.ints(1) };
                let (condition, other) = (self.input(condition), self.operand(shape));
                if self.one_in(2) {
                    self.select(&condition, value, &other)
                } else {
                    self.select(&condition, &other, value)
                }
            }
            "bitcast" => {
                let (bits, width) = (self.without_nans(value), self.pick(&[1, 4, 8, 16, 32, 64]));
                let lanes = shape.bits() / width;
                let divides = shape.bits().is_multiple_of(width) && lanes <= 64;
                let result = if divides || shape.bits() > 256 {
                    Shape::int(width).with_lanes(lanes)
                } else {
                    Shape::int(shape.bits())
                };
                if divides || result.lanes == 0 { self.cast("bitcast", &bits, result) } else { bits }
            }
            "memory" => self.pass_through_memory(value),
            "splat" if shape.lanes == 0 && shape.width <= 64 => {
                let vector = shape.with_lanes(self.lanes());
                let first = self.emit(vector, format!("insertelement {vector} poison, {value}, i64 0"));
                self.emit(
                    vector,
                    format!("shufflevector {first}, {vector} poison, {} zeroinitializer", vector.ints(32)),
                )
            }
            "call" => Operand { shape, name: self.pass_through_call(&shape.to_string(), &value.name) },
            "phi" => {
                let other = self.operand(shape);
                Operand { shape, name: self.merge(&shape.to_string(), &value.name, &other.name) }
            }
            _ => self.pass_through_aggregate(value),
        }
    }

    fn pass_through_memory(&mut self, value: &Operand) -> Operand {
        let address = self.slot(value.shape);
        self.line(format!("store volatile {value}, ptr {address}"));
        self.emit(value.shape, format!("load volatile {}, ptr {address}", value.shape))
    }

    fn pass_through_call(&mut self, ty: &str, value: &str) -> String {
        let (callee, count) = (self.fresh_name(), self.below(10) as usize);
        let (before, parameters) = ("i64 1, double 1.0, ".repeat(count), "i64, double, ".repeat(count));
        self.support +=
            &format!("define internal {ty} @{callee}({parameters}{ty} %x) noinline {{\n  ret {ty} %x\n}}\n");
        self.named(format!("call {ty} @{callee}({before}{ty} {value})"))
    }

    fn merge(&mut self, ty: &str, left: &str, right: &str) -> String {
        let (condition, label) = (self.input(Shape::int(1)), self.fresh_name());
        self.line(format!("br {condition}, label %{label}.a, label %{label}.b"));
        self.line(format!("{label}.a: br label %{label}\n  {label}.b: br label %{label}\n  {label}:"));
        self.named(format!("phi {ty} [{left}, %{label}.a], [{right}, %{label}.b]"))
    }

    fn pass_through_aggregate(&mut self, value: &Operand) -> Operand {
        let (shape, other) = (value.shape, self.pick(&["i8", "ptr", "i24", "double", "{}"]));
        let (ty, path) = match self.below(3) {
            0 => (format!("[2 x {shape}]"), "1"),
            1 => (format!("{{ {other}, {shape} }}"), "1"),
            _ => (format!("{{ [1 x {{ {other}, {shape} }}], {other} }}"), "0, 0, 1"),
        };
        let whole = self.named(format!("insertvalue {ty} zeroinitializer, {value}, {path}"));
        let moved = match self.below(4) {
            0 => self.merge(&ty, &whole, "zeroinitializer"),
            1 if shape.bits() <= 128 && (shape.lanes == 0 || shape.width >= 8 && shape.width.is_power_of_two()) => {
                self.pass_through_call(&ty, &whole)
            }
            2 => {
                let condition = self.input(Shape::int(1));
                self.named(format!("select {condition}, {ty} {whole}, {ty} zeroinitializer"))
            }
            _ => {
                let address = self.slot(&ty);
                self.line(format!("store {ty} {whole}, ptr {address}"));
                self.named(format!("load {ty}, ptr {address}"))
            }
        };
        self.emit(shape, format!("extractvalue {ty} {moved}, {path}"))
    }
}
