//! Makes types from what the input says, within the IR's limits.

use super::unsupported;
use lemmac_ir::{Compound, Error, Kind, MAX_ADDRESS_SPACE, MAX_INT_WIDTH, MAX_LANES, Result, Signature, Type, Types};
use rustc_hash::FxHashMap;

/// How deep types, constants and inline metadata may nest. It bounds every recursion over them.
pub const MAX_NESTING: u32 = 200;

#[cold]
pub fn too_deep(what: &str) -> Error {
    unsupported(format_args!("{what} nested more than {MAX_NESTING} deep"))
}

pub fn int_type(width: u64) -> Result<Type> {
    match width {
        0 => Err(Error::new("an integer type must have at least one bit")),
        _ if width > MAX_INT_WIDTH.into() => {
            Err(unsupported(format_args!("an integer type of more than {MAX_INT_WIDTH} bits")))
        }
        _ => Ok(Type::int(width as u32)),
    }
}

pub fn pointer_type(address_space: u64) -> Result<Type> {
    if address_space > MAX_ADDRESS_SPACE.into() {
        return Err(unsupported(format_args!("an address space above {MAX_ADDRESS_SPACE}")));
    }
    Ok(Type::ptr(address_space as u32))
}

pub fn vector_type(lanes: u64, element: Type) -> Result<Type> {
    if element.is_vector() || !(element.is_int() || element.is_float() || element.is_ptr()) {
        return Err(Error::new("a vector's elements must be integers, floats or pointers"));
    }
    match lanes {
        0 => Err(Error::new("a vector must have at least one element")),
        _ if lanes > MAX_LANES.into() => Err(unsupported(format_args!("a vector of more than {MAX_LANES} elements"))),
        _ => Ok(element.with_lanes(lanes as u32)),
    }
}

/// Checks the type of a field or of an array's element.
pub fn check_member(ty: Type) -> Result<()> {
    match ty.kind() {
        Kind::Void | Kind::Label | Kind::Metadata | Kind::Token | Kind::Function => {
            Err(Error::new(format!("a struct or an array cannot hold a value of {ty} type")))
        }
        _ => Ok(()),
    }
}

pub fn array_type(types: &mut Types, length: u64, element: Type) -> Result<Type> {
    check_member(element)?;
    Ok(types.intern(Compound::Array { element, length }))
}

/// A literal struct.
pub fn struct_type(types: &mut Types, fields: &[Type], packed: bool) -> Result<Type> {
    fields.iter().try_for_each(|&field| check_member(field))?;
    Ok(types.intern(Compound::Struct { fields: fields.into(), packed }))
}

pub fn function_type(types: &mut Types, result: Type, parameters: &[Type], variadic: bool) -> Result<Type> {
    if matches!(result.kind(), Kind::Label | Kind::Metadata | Kind::Function) {
        return Err(Error::new(format!("a function cannot return a value of {result} type")));
    }
    if let Some(ty) = parameters.iter().find(|ty| matches!(ty.kind(), Kind::Void | Kind::Label | Kind::Function)) {
        return Err(Error::new(format!("a parameter cannot have {ty} type")));
    }
    Ok(types.intern(Compound::Function(Signature { result, parameters: parameters.into(), variadic })))
}

/// Refuses structs that hold themselves and types that nest too deeply. It remembers what it has seen, so checking
/// every type of a module takes linear time.
#[derive(Default, Debug)]
pub struct NestingCheck {
    /// `None` while a type's members are being visited.
    heights: FxHashMap<Type, Option<u32>>,
}

impl NestingCheck {
    /// Call it once all structs have their bodies, and before anything asks for the type's size.
    pub fn check(&mut self, types: &Types, ty: Type) -> Result<()> {
        self.height(types, ty, 0).map(drop)
    }

    fn height(&mut self, types: &Types, ty: Type, depth: u32) -> Result<u32> {
        let members = match types.compound(ty) {
            Some(Compound::Struct { fields, .. }) => fields,
            Some(Compound::Array { element, .. }) => std::slice::from_ref(element),
            _ => return Ok(0),
        };
        match self.heights.get(&ty) {
            Some(&Some(height)) if depth + height <= MAX_NESTING => return Ok(height),
            Some(None) => return Err(Error::new("the type is recursive: a struct cannot hold itself")),
            None if depth < MAX_NESTING => self.heights.insert(ty, None),
            _ => return Err(too_deep("a type")),
        };
        let mut height = 1;
        for &member in members {
            height = height.max(1 + self.height(types, member, depth + 1)?);
        }
        self.heights.insert(ty, Some(height));
        Ok(height)
    }
}
