//! Resolves the names and functions in constant expressions.

use super::{Elaborator, floats};
use crate::syntax::{Form, Parsed, Term, mistake};
use crate::{Builtin, Expr, NodeId, Property, Relation, Shape, TypeId};
use lemmac_ir::{Flags, IntPredicate};

const MAX_DEPTH: usize = 16;
const MAX_EXPANSIONS: usize = 400;
/// A function may use its argument several times, so nested calls grow exponentially.
const MAX_TERMS: usize = 4096;

impl Elaborator<'_> {
    /// Runs `expand` on a `let` or a definition, within the bounds that stop one that uses itself.
    pub(super) fn expanding<T>(&mut self, offset: usize, expand: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH || self.expansions == MAX_EXPANSIONS {
            return mistake(offset, "this definition uses itself, or expands too far");
        }
        self.depth += 1;
        self.expansions += 1;
        let result = expand(self);
        self.depth -= 1;
        result
    }

    pub(super) fn check_marked(&self, flags: Flags, offset: usize) -> Parsed<()> {
        if self.optional_flags.has(flags) {
            Ok(())
        } else {
            mistake(offset, "no operation of the pattern marks this flag with '?'")
        }
    }

    /// An expression on which correctness rests.
    pub(super) fn proved_condition(&mut self, term: &Term) -> Parsed<Expr> {
        let (condition, mut is_profit) = (self.expression(term)?, false);
        condition.walk(&mut |inner| {
            is_profit |= matches!(
                inner,
                Expr::Property(
                    Property::OneUse
                        | Property::InLoop
                        | Property::IsConstant
                        | Property::FreeToInvert
                        | Property::AbsorbsNot,
                    _
                )
            )
        });
        if is_profit {
            mistake(term.offset, "'one_use' and 'is_constant' belong in a 'when' clause")
        } else {
            Ok(condition)
        }
    }

    pub(super) fn expression(&mut self, term: &Term) -> Parsed<Expr> {
        match &term.form {
            Form::Number(number) => Ok(Expr::Number(*number)),
            Form::Float(number) => Ok(Expr::float(*number, self.main_type)),
            Form::HasFlags(flags) => self.check_marked(*flags, term.offset).map(|()| Expr::HasFlags(*flags)),
            Form::Name(name) => self.number_named(name, term.offset),
            Form::Call(function, arguments) => {
                let (expression, mut terms) = (self.call(function, arguments, term.offset)?, 0);
                expression.walk(&mut |_| terms += 1);
                if terms > MAX_TERMS { mistake(term.offset, "this expression expands too far") } else { Ok(expression) }
            }
            _ => mistake(term.offset, "expected an integer expression"),
        }
    }

    fn number_named(&mut self, name: &str, offset: usize) -> Parsed<Expr> {
        if let Some(number) = self.numbers.get(name) {
            return Ok(number.clone());
        }
        if let Some(&node) = self.values.get(name) {
            return self.property(Property::Unsigned, node, offset);
        }
        if let Some(definition) = self.lets.get(name) {
            return self.expanding(offset, |this| this.expression(definition));
        }
        match (name, IntPredicate::from_name(name)) {
            ("width", _) => Ok(Expr::Width(self.main_type)),
            ("true" | "false", _) => Ok(Expr::Number((name == "true").into())),
            (_, Some(predicate)) => Ok(Expr::Number(predicate as i128)),
            _ if let Some(number) = floats::number_named(name) => Ok(number),
            _ => mistake(offset, format!("'{name}' is not defined")),
        }
    }

    fn property(&self, property: Property, node: NodeId, offset: usize) -> Parsed<Expr> {
        if matches!(property, Property::Unsigned | Property::Signed)
            && !matches!(self.nodes[node].shape, Shape::Constant)
        {
            return mistake(offset, "this value is not a constant; a constant's name starts with a capital letter");
        }
        Ok(Expr::Property(property, node))
    }

    fn type_of(&self, name: &str, offset: usize) -> Parsed<TypeId> {
        self.values.get(name).map_or_else(|| self.types.named(name, offset), |&node| Ok(self.nodes[node].ty))
    }

    fn call(&mut self, function: &str, arguments: &[Term], offset: usize) -> Parsed<Expr> {
        let name = match arguments {
            [Term { form: Form::Name(name), .. }] => Some(&**name),
            _ => None,
        };
        if let Some(property) = Property::from_name(function) {
            return match name.filter(|name| !self.lets.contains_key(*name)).and_then(|name| self.values.get(name)) {
                Some(&node) => self.property(property, node, offset),
                None => mistake(offset, format!("'{function}' takes the name of a value in the pattern")),
            };
        }
        if let Some(relation) = Relation::from_name(function) {
            let node = |term: &Term| match &term.form {
                Form::Name(name) if !self.lets.contains_key(name) => self.values.get(name).copied(),
                _ => None,
            };
            return match *arguments.iter().map(node).collect::<Vec<_>>() {
                [Some(left), Some(right)] => Ok(Expr::Relation(relation, [left, right])),
                _ => mistake(offset, format!("'{function}' takes the names of two values in the pattern")),
            };
        }
        match (function, name) {
            ("width", Some(name)) => return self.type_of(name, offset).map(Expr::Width),
            ("lanes", Some(name)) => return self.type_of(name, offset).map(Expr::Lanes),
            _ => {}
        }
        if let Some((parameters, body)) = self.definitions.get(function) {
            return self.expand_definition(parameters, body, arguments, offset);
        }
        if let Some(expression) = self.float_call(function, arguments, offset)? {
            return Ok(expression);
        }
        let Some(builtin) = Builtin::from_name(function) else {
            return mistake(offset, format!("there is no function '{function}'"));
        };
        let mut values = arguments.iter().map(|term| self.expression(term)).collect::<Parsed<Vec<_>>>()?;
        if values.len() == 1
            && matches!(builtin, Builtin::Wrap | Builtin::WrapSigned | Builtin::FitsUnsigned | Builtin::FitsSigned)
        {
            values.push(Expr::Width(self.main_type));
        }
        if values.len() != builtin.arity() {
            return mistake(offset, format!("'{function}' takes {} arguments", builtin.arity()));
        }
        Ok(Expr::Apply(builtin, values))
    }

    fn float_call(&mut self, function: &str, arguments: &[Term], offset: usize) -> Parsed<Option<Expr>> {
        let node = match arguments.first() {
            Some(Term { form: Form::Name(name), .. }) if !self.lets.contains_key(name) => {
                self.values.get(name).copied()
            }
            _ => None,
        };
        let ty = node.map_or(self.main_type, |node| self.nodes[node].ty);
        Ok(Some(match (function, arguments, node) {
            ("never", [_, classes], Some(node)) => floats::never(node, self.expression(classes)?),
            ("only", [_, classes], Some(node)) => {
                floats::never(node, Expr::Apply(Builtin::BitNot, vec![self.expression(classes)?]))
            }
            ("never" | "only", ..) => {
                return mistake(offset, format!("'{function}' takes the name of a value in the pattern, and classes"));
            }
            ("mirrored", [predicate], _) => floats::mirrored(self.expression(predicate)?),
            ("rank", [bits], _) => floats::rank(self.expression(bits)?, ty),
            ("exponent", [bits], _) => floats::exponent(self.expression(bits)?, ty),
            ("infinity", [_], Some(_)) => Expr::float(f64::INFINITY, ty),
            _ => return Ok(None),
        }))
    }

    /// A parameter stands for a value of the pattern if it is given one's name, and else for a number.
    fn expand_definition(
        &mut self,
        parameters: &[String],
        body: &Term,
        arguments: &[Term],
        offset: usize,
    ) -> Parsed<Expr> {
        if parameters.len() != arguments.len() {
            return mistake(offset, format!("this function takes {} arguments", parameters.len()));
        }
        let (mut values, mut numbers) = (rustc_hash::FxHashMap::default(), rustc_hash::FxHashMap::default());
        for (parameter, argument) in parameters.iter().zip(arguments) {
            match &argument.form {
                Form::Name(name)
                    if !self.lets.contains_key(name)
                        && let Some(&node) = self.values.get(name) =>
                {
                    values.insert(parameter.clone(), node);
                }
                _ => drop(numbers.insert(parameter.clone(), self.expression(argument)?)),
            }
        }
        let outer = (std::mem::replace(&mut self.values, values), std::mem::replace(&mut self.numbers, numbers));
        let lets = std::mem::replace(&mut self.lets, &*NO_LETS);
        let result = self.expanding(offset, |this| this.expression(body));
        (self.values, self.numbers) = outer;
        self.lets = lets;
        result
    }
}

static NO_LETS: std::sync::LazyLock<rustc_hash::FxHashMap<String, Term>> = std::sync::LazyLock::new(Default::default);
