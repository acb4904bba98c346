//! Shows the combines what `zeroext` and `signext` promise of an argument, and demand of a result.

use crate::abi::ARGUMENT_REGISTERS;
use lemmac_ir::{Attr, AttrSet, Block, Function, Inst, Module, Op, Type, Value};

fn extension_of(attributes: &AttrSet) -> Option<Op> {
    [(Attr::SignExt, Op::SExt), (Attr::ZeroExt, Op::ZExt)]
        .into_iter()
        .find(|pair| attributes.has(pair.0))
        .map(|it| it.1)
}

fn is_narrow(ty: Type) -> bool {
    ty.is_scalar_int() && ty.width() < 32
}

/// A narrow argument in a register becomes the truncation of a word, which then serves for its promised extension.
pub fn widen_arguments(module: &Module, function: &mut Function) {
    for position in 0..function.arguments.len().min(ARGUMENT_REGISTERS.into()) {
        let (narrow, attributes) = (function.arguments[position], module.attributes(function.id).parameter(position));
        let (ty, extension) = (function.ty(narrow), extension_of(attributes));
        if ty.is_aggregate() || ty.is_vector() || ty.is_int() && ty.width() > 64 {
            // It may take several registers, and leave none for the later ones.
            return;
        }
        if !is_narrow(ty) || function[narrow].uses() == 0 || (extension.is_none() && ty != Type::I1) {
            continue;
        }
        let word = function.add_argument(Type::I32);
        function.arguments.swap_remove(position);
        function[word] = function[word].with_extra(position as u32);
        let truncated = function.create(Inst::new(Op::Trunc, ty), &[word]);
        function.place_at_start(truncated, Block::ENTRY);
        function.replace(narrow, truncated);
        if let Some(extension) = extension {
            use_word(function, truncated, word, extension);
        }
    }
}

fn use_word(function: &mut Function, narrow: Value, word: Value, extension: Op) {
    for user in (0..function.value_count()).map(Value::new) {
        let inst = function[user];
        if !matches!(inst.op, Op::ZExt | Op::SExt | Op::ICmp) || function.operand(user, 0) != narrow {
            continue;
        }
        let mut builder = function.before(user);
        let result = if inst.op == extension {
            builder.resize(extension, word, inst.ty)
        } else if inst.op == Op::ICmp && (extension == Op::SExt || !inst.int_predicate().is_signed()) {
            let right = builder.operand(user, 1);
            let right = builder.cast(extension, right, Type::I32);
            builder.icmp(inst.int_predicate(), word, right)
        } else {
            continue;
        };
        function.replace(user, result);
    }
}

/// The result of a call is left alone, so that the call can still become a jump.
pub fn widen_results(module: &Module, function: &mut Function) {
    let Some(extension) = extension_of(&module.attributes(function.id).result) else { return };
    for ret in (0..function.value_count()).map(Value::new) {
        if function.op(ret) != Op::Ret {
            continue;
        }
        let result = function.operand(ret, 0);
        if is_narrow(function.ty(result)) && function.ty(result) != Type::I1 && function.op(result).is_pure() {
            let word = function.before(ret).cast(extension, result, Type::I32);
            function.set_operand(ret, 0, word);
        }
    }
}
