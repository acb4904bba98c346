//! What must hold of a module apart from its bodies.

use super::is_sized;
use crate::{Attribute, Error, Global, GlobalId, GlobalKind, Kind, Linkage, Module, Op, Result, Value, Visibility};

/// Sizes saturate, so one at this limit may have overflowed.
const SIZE_LIMIT: u64 = 1 << 61;

/// Checks all but the bodies, which [`verify_function`](super::verify_function) does.
pub fn verify_module(module: &Module) -> Result<()> {
    let fail =
        |global: &Global, problem| Err(Error::at(global.offset, format!("'@{}' {problem}", global.display_name())));
    for global in module.globals.iter().filter(|global| !matches!(global.kind, GlobalKind::Removed)) {
        if let Some(problem) = linkage_problem(global).or_else(|| contents_problem(module, global)) {
            return fail(global, problem);
        }
    }
    alias_in_cycle(module).map_or(Ok(()), |alias| fail(&module[alias], "is an alias that leads back to itself"))
}

fn linkage_problem(global: &Global) -> Option<&'static str> {
    let is_variable = matches!(global.kind, GlobalKind::Variable { .. });
    Some(match global.linkage {
        Linkage::ExternWeak if global.is_definition() => "is a definition, and cannot be extern_weak",
        Linkage::External | Linkage::ExternWeak => return None,
        _ if !global.is_definition() => "is a declaration, and must be external or extern_weak",
        Linkage::Common if !is_variable => "is not a variable, and cannot be common",
        Linkage::Appending if !is_variable || global.value_type.kind() != Kind::Array => {
            "is not an array, and cannot be appending"
        }
        linkage if linkage.is_local() && global.visibility != Visibility::Default => {
            "is local, and must have default visibility"
        }
        _ => return None,
    })
}

fn contents_problem(module: &Module, global: &Global) -> Option<&'static str> {
    let (types, constants, ty) = (&module.types, &module.constants, global.value_type);
    let is_address = |value: Value| value.is_some() && constants.ty(value).is_ptr() && !constants.ty(value).is_vector();
    Some(match global.kind {
        GlobalKind::Variable { initializer, constant, .. } => match initializer {
            Value::NONE if ty.is_aggregate() => return None,
            _ if !is_sized(types, ty) => "must have a type with a size",
            Value::NONE => return None,
            _ if types.size_of(ty) >= SIZE_LIMIT => "is too large for any address space",
            _ if constants.ty(initializer) != ty => "has an initializer of another type",
            _ if global.linkage == Linkage::Common && (constant || !constants.is_zero(initializer)) => {
                "is common, and must be zero and not constant"
            }
            _ => return None,
        },
        GlobalKind::Function { .. } if ty.kind() != Kind::Function => "must have a function type",
        GlobalKind::Function { defined, attributes, personality, .. } => {
            let (is_intrinsic, parameters) = (global.name.starts_with(b"llvm."), &types.signature(ty).parameters);
            let mut attributes = module[attributes].parameters.iter().flat_map(|set| set.all());
            if is_intrinsic && defined {
                "is an intrinsic, and cannot be defined"
            } else if defined && parameters.iter().any(|&parameter| !is_sized(types, parameter)) {
                "has a parameter with no size"
            } else if attributes.any(|attribute| matches!(attribute, Attribute::Type(_, ty) if !types.is_complete(*ty)))
            {
                "has an attribute whose type has no size"
            } else if personality.is_some() && !constants.is_constant(personality) {
                "has a personality that is no constant"
            } else {
                return None;
            }
        }
        GlobalKind::Alias { target } | GlobalKind::IFunc { resolver: target } => match base_of(module, target) {
            _ if !is_address(target) => "must stand for a pointer",
            Some(base) if !module[base].is_definition() => "must stand for a definition",
            _ => return None,
        },
        GlobalKind::Removed => return None,
    })
}

/// The global that an address is computed from.
fn base_of(module: &Module, mut address: Value) -> Option<GlobalId> {
    let constants = &module.constants;
    while address.is_some() && constants.op(address) == Op::Expr {
        address = constants.operand(address, 0);
    }
    (address.is_some() && constants.op(address) == Op::Global).then(|| constants.global_of(address).0)
}

fn alias_in_cycle(module: &Module) -> Option<GlobalId> {
    // By global: the start of the walk that first reached it.
    let mut reached_from = vec![GlobalId::NONE; module.globals.len()];
    for start in module.global_ids() {
        let mut next = Some(start);
        while let Some(current) = next
            && let GlobalKind::Alias { target } = module[current].kind
        {
            match reached_from[current.index()] {
                GlobalId::NONE => reached_from[current.index()] = start,
                earlier if earlier == start => return Some(current),
                _ => break,
            }
            next = base_of(module, target);
        }
    }
    None
}
