//! Attributes of functions, calls, results and parameters. All are kept for printing; those that the compiler acts
//! on are also bits.

use crate::Type;
use crate::inst::named_enum;

named_enum!(
    /// The attributes that some pass asks about.
    Attr {
        AlwaysInline "alwaysinline", ByVal "byval", Cold "cold", Convergent "convergent", Hot "hot",
        InlineHint "inlinehint", InReg "inreg", MinSize "minsize", MustProgress "mustprogress", Naked "naked",
        Nest "nest", NoAlias "noalias", NoBuiltin "nobuiltin", NoDuplicate "noduplicate", NoFree "nofree",
        NoInline "noinline", NoMerge "nomerge", NonNull "nonnull", NoRecurse "norecurse", NoReturn "noreturn",
        NoSync "nosync", NoUndef "noundef", NoUnwind "nounwind", NullPointerIsValid "null_pointer_is_valid",
        OptNone "optnone", OptSize "optsize", ReadNone "readnone", ReadOnly "readonly", Returned "returned",
        ReturnsTwice "returns_twice", SignExt "signext", Speculatable "speculatable", StackProtect "ssp", StackProtectRequired "sspreq", StackProtectStrong "sspstrong",
        StrictFp "strictfp",
        StructRet "sret", WillReturn "willreturn", WriteOnly "writeonly", ZeroExt "zeroext",
    }
);

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Attribute {
    /// `nounwind`
    Word(Box<str>),
    /// `align 8`, `alignstack(16)`, `dereferenceable(4)`
    Int(Box<str>, u64),
    /// `byval(%pair)`
    Type(Box<str>, Type),
    /// `memory(argmem: read)`, `range(i32 0, 4)`, `captures(none)`, with LLVM 22's text between the parentheses.
    Text(Box<str>, Box<str>),
    /// `"key"="value"`
    String(Box<[u8]>, Box<[u8]>),
}

/// What a function may do to memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Effects(u8);

impl Effects {
    pub const NONE: Self = Self(0);
    pub const READS_ARGUMENTS: Self = Self(1);
    pub const WRITES_ARGUMENTS: Self = Self(2);
    pub const READS_OTHER: Self = Self(4);
    pub const WRITES_OTHER: Self = Self(8);
    pub const ANY: Self = Self(15);

    pub fn reads(self) -> bool {
        self.0 & 5 != 0
    }

    pub fn writes(self) -> bool {
        self.0 & 10 != 0
    }

    pub fn only_arguments(self) -> bool {
        self.0 & 12 == 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersect(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// From the text of `memory(...)`. Every location but the arguments counts as other memory.
    fn parse(text: &str) -> Self {
        let (mut default, mut arguments, mut other) = (0, None, 0);
        for part in text.split(',') {
            let (location, kind) = part.split_once(':').unwrap_or(("", part));
            let bits = match kind.trim() {
                "none" => 0,
                "read" => 1,
                "write" => 2,
                _ => 3,
            };
            match location.trim() {
                "" => default = bits,
                "argmem" => arguments = Some(bits),
                _ => other |= bits,
            }
        }
        Self(arguments.unwrap_or(default) | (default | other) << 2)
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct AttrSet {
    all: Vec<Attribute>,
    known: u64,
    effects: Effects,
}

static EMPTY: AttrSet = AttrSet { all: Vec::new(), known: 0, effects: Effects::ANY };

impl Default for AttrSet {
    fn default() -> Self {
        EMPTY.clone()
    }
}

impl AttrSet {
    /// Takes LLVM 22's spellings: readers upgrade older ones first.
    pub fn new(all: Vec<Attribute>) -> Self {
        let (mut known, mut effects) = (0, Effects::ANY);
        for attribute in &all {
            match attribute {
                Attribute::Word(name) | Attribute::Type(name, _) => {
                    known |= Attr::from_name(name).map_or(0, |attr| 1 << attr as u32);
                }
                Attribute::Text(name, text) if &**name == "memory" => effects = Effects::parse(text),
                _ => {}
            }
        }
        Self { all, known, effects }
    }

    pub fn all(&self) -> &[Attribute] {
        &self.all
    }

    #[inline]
    pub fn has(&self, attr: Attr) -> bool {
        self.known >> attr as u32 & 1 != 0
    }

    #[inline]
    pub fn effects(&self) -> Effects {
        self.effects
    }

    pub fn has_word(&self, wanted: &str) -> bool {
        self.all.iter().any(|attribute| matches!(attribute, Attribute::Word(name) if &**name == wanted))
    }

    pub fn int(&self, wanted: &str) -> Option<u64> {
        self.all.iter().find_map(|attribute| match attribute {
            Attribute::Int(name, value) if &**name == wanted => Some(*value),
            _ => None,
        })
    }

    pub fn ty(&self, wanted: &str) -> Option<Type> {
        self.all.iter().find_map(|attribute| match attribute {
            Attribute::Type(name, ty) if &**name == wanted => Some(*ty),
            _ => None,
        })
    }

    pub fn text(&self, wanted: &str) -> Option<&str> {
        self.all.iter().find_map(|attribute| match attribute {
            Attribute::Text(name, text) if &**name == wanted => Some(&**text),
            _ => None,
        })
    }

    pub fn string(&self, wanted: &str) -> Option<&[u8]> {
        self.all.iter().find_map(|attribute| match attribute {
            Attribute::String(key, value) if &**key == wanted.as_bytes() => Some(&**value),
            _ => None,
        })
    }
}

/// All the attributes of one function or call.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct AttrList {
    pub function: AttrSet,
    pub result: AttrSet,
    /// May be shorter than the list of parameters.
    pub parameters: Vec<AttrSet>,
}

impl AttrList {
    #[inline]
    pub fn parameter(&self, index: usize) -> &AttrSet {
        self.parameters.get(index).unwrap_or(&EMPTY)
    }
}

/// An index into the module's attribute lists. The default is the empty list.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct AttrListId(pub u32);
