//! Types. Scalars and vectors are spelled out in the id itself, so any thread can make one without a table.
//! Structs, arrays and function types are indices into [`Types`], which only the readers add to.

use crate::DataLayout;
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

pub const MAX_INT_WIDTH: u32 = 0xffff;
pub const MAX_LANES: u32 = 0xfff;
pub const MAX_ADDRESS_SPACE: u32 = 0xffff;

/// The kind of a type, or of a vector's elements.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(u8)]
pub enum Kind {
    Void,
    Int,
    Ptr,
    Half,
    BFloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
    Label,
    Metadata,
    Token,
    Struct,
    Array,
    Function,
}

/// Kind (4 bits), lanes (12 bits, zero for a scalar), then the width or a pointer's address space (16 bits).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Type(pub u32);

const LANE_BITS: u32 = MAX_LANES << 16;

impl Type {
    pub const VOID: Self = Self(0);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const I128: Self = Self::int(128);
    pub const PTR: Self = Self::ptr(0);
    pub const HALF: Self = Self::pack(Kind::Half, 16);
    pub const BFLOAT: Self = Self::pack(Kind::BFloat, 16);
    pub const FLOAT: Self = Self::pack(Kind::Float, 32);
    pub const DOUBLE: Self = Self::pack(Kind::Double, 64);
    pub const X86_FP80: Self = Self::pack(Kind::X86Fp80, 80);
    pub const FP128: Self = Self::pack(Kind::Fp128, 128);
    pub const PPC_FP128: Self = Self::pack(Kind::PpcFp128, 128);
    pub const LABEL: Self = Self::pack(Kind::Label, 0);
    pub const METADATA: Self = Self::pack(Kind::Metadata, 0);
    pub const TOKEN: Self = Self::pack(Kind::Token, 0);

    #[inline]
    const fn pack(kind: Kind, payload: u32) -> Self {
        Self((kind as u32) << 28 | payload)
    }

    #[inline]
    pub const fn int(width: u32) -> Self {
        debug_assert!(width >= 1 && width <= MAX_INT_WIDTH);
        Self::pack(Kind::Int, width)
    }

    #[inline]
    pub const fn ptr(address_space: u32) -> Self {
        Self::pack(Kind::Ptr, address_space)
    }

    /// This type's element in `lanes` lanes; zero lanes gives the scalar.
    #[inline]
    pub const fn with_lanes(self, lanes: u32) -> Self {
        debug_assert!(lanes <= MAX_LANES);
        Self(self.0 & !LANE_BITS | lanes << 16)
    }

    /// The same shape, scalar or vector, with another element.
    #[inline]
    pub const fn with_element(self, element: Type) -> Self {
        element.with_lanes(self.lanes())
    }

    #[inline]
    pub const fn kind(self) -> Kind {
        use Kind::*;
        const KINDS: [Kind; 16] = [
            Void, Int, Ptr, Half, BFloat, Float, Double, X86Fp80, Fp128, PpcFp128, Label, Metadata, Token, Struct,
            Array, Function,
        ];
        KINDS[(self.0 >> 28) as usize]
    }

    #[inline]
    const fn is_in_table(self) -> bool {
        self.0 >> 28 >= Kind::Struct as u32
    }

    /// The number of lanes, or zero if this is not a vector.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_in_table() { 0 } else { (self.0 & LANE_BITS) >> 16 }
    }

    /// A vector's element, or the type itself.
    #[inline]
    pub const fn scalar(self) -> Self {
        if self.is_in_table() { self } else { Self(self.0 & !LANE_BITS) }
    }

    /// Bits in an integer or a float, or in one lane of them. For pointers ask [`Types::bits_of`].
    #[inline]
    pub const fn width(self) -> u32 {
        self.0 & 0xffff
    }

    /// Bits in all lanes of an integer or float type.
    #[inline]
    pub const fn total_width(self) -> u32 {
        if self.is_vector() { self.width() * self.lanes() } else { self.width() }
    }

    #[inline]
    pub const fn address_space(self) -> u32 {
        self.0 & 0xffff
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        self.lanes() != 0
    }

    /// An integer, or a vector of them.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.0 >> 28 == Kind::Int as u32
    }

    #[inline]
    pub const fn is_scalar_int(self) -> bool {
        self.0 >> 16 == (Kind::Int as u32) << 12
    }

    /// A pointer, or a vector of them.
    #[inline]
    pub const fn is_ptr(self) -> bool {
        self.0 >> 28 == Kind::Ptr as u32
    }

    /// A float of any format, or a vector of them.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.0 >> 28 >= Kind::Half as u32 && self.0 >> 28 <= Kind::PpcFp128 as u32
    }

    #[inline]
    pub const fn is_aggregate(self) -> bool {
        matches!(self.kind(), Kind::Struct | Kind::Array)
    }

    fn table_index(self) -> usize {
        (self.0 & 0x0fff_ffff) as usize
    }
}

impl std::fmt::Display for Type {
    /// LLVM's spelling of a scalar or a vector. Other types need their table, and show only their kind.
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.is_vector() {
            return write!(out, "<{} x {}>", self.lanes(), self.scalar());
        }
        out.write_str(match self.kind() {
            Kind::Int => return write!(out, "i{}", self.width()),
            Kind::Ptr if self.address_space() != 0 => return write!(out, "ptr addrspace({})", self.address_space()),
            Kind::Ptr => "ptr",
            Kind::Void => "void",
            Kind::Half => "half",
            Kind::BFloat => "bfloat",
            Kind::Float => "float",
            Kind::Double => "double",
            Kind::X86Fp80 => "x86_fp80",
            Kind::Fp128 => "fp128",
            Kind::PpcFp128 => "ppc_fp128",
            Kind::Label => "label",
            Kind::Metadata => "metadata",
            Kind::Token => "token",
            Kind::Struct => "struct",
            Kind::Array => "array",
            Kind::Function => "function",
        })
    }
}

impl std::fmt::Debug for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, out)
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Compound {
    Struct {
        fields: Box<[Type]>,
        packed: bool,
    },
    /// An identified struct with no body.
    Opaque,
    Array {
        element: Type,
        length: u64,
    },
    Function(Signature),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Signature {
    pub result: Type,
    pub parameters: Box<[Type]>,
    pub variadic: bool,
}

#[derive(Clone, Debug)]
struct Shape {
    size: u64,
    align: u64,
    offsets: Box<[u64]>,
    complete: bool,
}

#[derive(Clone, Debug)]
struct Entry {
    compound: Compound,
    name: Option<Box<[u8]>>,
    shape: OnceLock<Shape>,
}

/// A module's compound types and its data layout. Sizes saturate; the readers bound nesting and refuse cycles.
#[derive(Clone, Debug, Default)]
pub struct Types {
    entries: Vec<Entry>,
    interned: FxHashMap<Compound, Type>,
    layout: DataLayout,
}

impl Types {
    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    pub fn set_layout(&mut self, layout: DataLayout) {
        self.layout = layout;
        self.entries.iter_mut().for_each(|entry| entry.shape = OnceLock::new());
    }

    fn push(&mut self, compound: Compound, name: Option<Box<[u8]>>) -> Type {
        let kind = match compound {
            Compound::Struct { .. } | Compound::Opaque => Kind::Struct,
            Compound::Array { .. } => Kind::Array,
            Compound::Function(_) => Kind::Function,
        };
        self.entries.push(Entry { compound, name, shape: OnceLock::new() });
        Type::pack(kind, self.entries.len() as u32 - 1)
    }

    /// The one id of a literal struct, an array or a function type.
    pub fn intern(&mut self, compound: Compound) -> Type {
        if let Some(&ty) = self.interned.get(&compound) {
            return ty;
        }
        let ty = self.push(compound.clone(), None);
        self.interned.insert(compound, ty);
        ty
    }

    /// Finds a type that [`Self::intern`] has already seen.
    pub fn find(&self, compound: &Compound) -> Option<Type> {
        self.interned.get(compound).copied()
    }

    /// A new identified struct, opaque until [`Self::set_body`]. An empty name stands for a numbered one.
    pub fn declare_struct(&mut self, name: &[u8]) -> Type {
        self.push(Compound::Opaque, Some(name.into()))
    }

    pub fn set_body(&mut self, ty: Type, fields: Box<[Type]>, packed: bool) {
        let entry = &mut self.entries[ty.table_index()];
        entry.compound = Compound::Struct { fields, packed };
        entry.shape = OnceLock::new();
    }

    pub fn struct_name(&self, ty: Type) -> Option<&[u8]> {
        if ty.kind() == Kind::Struct { self.entries[ty.table_index()].name.as_deref() } else { None }
    }

    pub fn identified_structs(&self) -> impl Iterator<Item = Type> {
        let named = self.entries.iter().enumerate().filter(|(_, entry)| entry.name.is_some());
        named.map(|(index, _)| Type::pack(Kind::Struct, index as u32))
    }

    #[inline]
    pub fn compound(&self, ty: Type) -> Option<&Compound> {
        ty.is_in_table().then(|| &self.entries[ty.table_index()].compound)
    }

    /// Requires a function type.
    #[inline]
    pub fn signature(&self, ty: Type) -> &Signature {
        match self.compound(ty) {
            Some(Compound::Function(signature)) => signature,
            _ => panic!("{ty} is not a function type"),
        }
    }

    /// The number of fields, elements or lanes.
    pub fn member_count(&self, ty: Type) -> u64 {
        match self.compound(ty) {
            Some(Compound::Struct { fields, .. }) => fields.len() as u64,
            Some(Compound::Array { length, .. }) => *length,
            _ => ty.lanes().into(),
        }
    }

    /// The type of a field, an element or a lane. Only a struct's index is checked against its bounds.
    #[inline]
    pub fn member(&self, ty: Type, index: u64) -> Option<Type> {
        match self.compound(ty) {
            Some(Compound::Struct { fields, .. }) => fields.get(index as usize).copied(),
            Some(Compound::Array { element, .. }) => Some(*element),
            _ => ty.is_vector().then(|| ty.scalar()),
        }
    }

    /// The byte offset of a field or an element.
    #[inline]
    pub fn member_offset(&self, ty: Type, index: u64) -> u64 {
        match self.compound(ty) {
            Some(Compound::Struct { .. }) => self.shape(ty).offsets[index as usize],
            Some(Compound::Array { element, .. }) => self.size_of(*element).wrapping_mul(index),
            _ => self.size_of(ty.scalar()).wrapping_mul(index),
        }
    }

    /// Bits in a scalar or a vector, pointers included.
    #[inline]
    pub fn bits_of(&self, ty: Type) -> u32 {
        if ty.is_ptr() { self.layout.pointer(ty.address_space()).bits * ty.lanes().max(1) } else { ty.total_width() }
    }

    /// Bytes that a store of the type writes.
    #[inline]
    pub fn store_size(&self, ty: Type) -> u64 {
        if ty.is_in_table() { self.shape(ty).size } else { self.bits_of(ty).div_ceil(8).into() }
    }

    /// Bytes between the elements of an array of the type.
    #[inline]
    pub fn size_of(&self, ty: Type) -> u64 {
        if ty.is_in_table() { self.shape(ty).size } else { round_up(self.store_size(ty), self.align_of(ty)) }
    }

    /// The ABI alignment in bytes.
    #[inline]
    pub fn align_of(&self, ty: Type) -> u64 {
        if ty.is_in_table() { self.shape(ty).align } else { self.layout.align_of(ty, self.bits_of(ty)) }
    }

    /// The integer type, scalar or vector like `pointer`, in which its offsets are computed.
    #[inline]
    pub fn index_type(&self, pointer: Type) -> Type {
        pointer.with_element(Type::int(self.layout.pointer(pointer.address_space()).index_bits))
    }

    /// Whether it neither is nor holds an opaque struct or a function.
    #[inline]
    pub fn is_complete(&self, ty: Type) -> bool {
        !ty.is_in_table() || self.shape(ty).complete
    }

    fn shape(&self, ty: Type) -> &Shape {
        let entry = &self.entries[ty.table_index()];
        entry.shape.get_or_init(|| match &entry.compound {
            Compound::Struct { fields, packed } => {
                let (mut size, mut align) = (0u64, 1);
                let place = |&field: &Type| {
                    let field_align = if *packed { 1 } else { self.align_of(field) };
                    let offset = round_up(size, field_align);
                    size = offset.saturating_add(self.size_of(field));
                    align = align.max(field_align);
                    offset
                };
                let offsets = fields.iter().map(place).collect();
                let complete = fields.iter().all(|&field| self.is_complete(field));
                Shape { size: round_up(size, align), align, offsets, complete }
            }
            Compound::Array { element, length } => Shape {
                size: self.size_of(*element).saturating_mul(*length),
                align: self.align_of(*element),
                offsets: Box::default(),
                complete: self.is_complete(*element),
            },
            Compound::Opaque | Compound::Function(_) => {
                Shape { size: 0, align: 1, offsets: Box::default(), complete: false }
            }
        })
    }
}

/// Rounds up to a power of two, saturating.
#[inline]
pub fn round_up(size: u64, align: u64) -> u64 {
    size.saturating_add(align - 1) & !(align - 1)
}
