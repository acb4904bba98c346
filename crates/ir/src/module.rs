//! A module: its globals and the tables that all its functions share. Bodies are kept apart from it, so that threads
//! can change them while they read it.

use crate::inst::named_enum;
use crate::{
    Attr, AttrList, AttrListId, AttrSet, Effects, Function, MdId, MdKind, Metadata, Op, Result, Signature, Type, Types,
    Value, define_id,
};

define_id!(
    /// A function, variable, alias or ifunc of the module.
    GlobalId
);

named_enum!(Linkage {
    External "external", Private "private", Internal "internal", AvailableExternally "available_externally",
    LinkOnce "linkonce", LinkOnceOdr "linkonce_odr", Weak "weak", WeakOdr "weak_odr", Common "common",
    Appending "appending", ExternWeak "extern_weak",
});

impl Linkage {
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the definition may go when this module does not use it.
    pub fn is_discardable(self) -> bool {
        self.is_local() || matches!(self, Self::AvailableExternally | Self::LinkOnce | Self::LinkOnceOdr)
    }

    /// Whether the linker may pick a definition that means something else.
    pub fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternWeak)
    }
}

named_enum!(Visibility { Default "default", Hidden "hidden", Protected "protected", });
named_enum!(UnnamedAddr { No "", Global "unnamed_addr", Local "local_unnamed_addr", });
named_enum!(DllStorage { Default "", Import "dllimport", Export "dllexport", });
named_enum!(TlsModel {
    GeneralDynamic "generaldynamic", LocalDynamic "localdynamic", InitialExec "initialexec", LocalExec "localexec",
});
named_enum!(ComdatKind {
    Any "any", ExactMatch "exactmatch", Largest "largest", NoDeduplicate "nodeduplicate", SameSize "samesize",
});

#[derive(Clone, Debug)]
pub struct Comdat {
    pub name: Box<[u8]>,
    pub kind: ComdatKind,
}

/// LLVM's number for a calling convention.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Convention(pub u16);

impl Convention {
    pub const C: Self = Self(0);
    pub const FAST: Self = Self(8);
    pub const COLD: Self = Self(9);
}

/// Every `Value` here belongs to the module's `constants`, and is `NONE` if absent.
#[derive(Clone, Debug)]
pub enum GlobalKind {
    Function {
        defined: bool,
        convention: Convention,
        attributes: AttrListId,
        personality: Value,
    },
    Variable {
        initializer: Value,
        constant: bool,
        externally_initialized: bool,
        attributes: AttrListId,
    },
    Alias {
        target: Value,
    },
    IFunc {
        resolver: Value,
    },
    /// The optimizer found it dead. Its id stays taken.
    Removed,
}

#[derive(Clone, Debug)]
pub struct Global {
    /// Empty for a numbered global.
    pub name: Box<[u8]>,
    pub kind: GlobalKind,
    /// The variable's or the function's type, not the pointer's.
    pub value_type: Type,
    pub address_space: u32,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub dll_storage: DllStorage,
    pub dso_local: bool,
    pub unnamed_addr: UnnamedAddr,
    pub thread_local: Option<TlsModel>,
    pub align: Option<u64>,
    pub section: Option<Box<[u8]>>,
    /// An index into the module's comdats.
    pub comdat: Option<u32>,
    pub attachments: Vec<(MdKind, MdId)>,
    /// Its place in the input text.
    pub offset: Option<u32>,
}

impl Global {
    pub fn new(name: Box<[u8]>, kind: GlobalKind, value_type: Type) -> Self {
        Self {
            name,
            kind,
            value_type,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dll_storage: DllStorage::Default,
            dso_local: false,
            unnamed_addr: UnnamedAddr::No,
            thread_local: None,
            align: None,
            section: None,
            comdat: None,
            attachments: Vec::new(),
            offset: None,
        }
    }

    /// The name for messages.
    pub fn display_name(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.name)
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind, GlobalKind::Function { .. })
    }

    pub fn has_body(&self) -> bool {
        matches!(self.kind, GlobalKind::Function { defined: true, .. })
    }

    pub fn is_definition(&self) -> bool {
        match self.kind {
            GlobalKind::Function { defined, .. } => defined,
            GlobalKind::Variable { initializer, .. } => initializer.is_some(),
            GlobalKind::Alias { .. } | GlobalKind::IFunc { .. } => true,
            GlobalKind::Removed => false,
        }
    }

    /// Whether its address is at a distance from this module's code that the linker fixes.
    pub fn binds_locally(&self) -> bool {
        self.linkage != Linkage::ExternWeak
            && (self.dso_local || self.linkage.is_local() || self.visibility != Visibility::Default)
    }

    pub fn attributes(&self) -> AttrListId {
        match self.kind {
            GlobalKind::Function { attributes, .. } | GlobalKind::Variable { attributes, .. } => attributes,
            _ => AttrListId::default(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Module {
    pub source_filename: Box<[u8]>,
    pub triple: String,
    pub assembly: Vec<u8>,
    pub types: Types,
    pub globals: Vec<Global>,
    pub comdats: Vec<Comdat>,
    /// The first is always empty.
    pub attribute_lists: Vec<AttrList>,
    pub metadata: Metadata,
    pub sync_scopes: Vec<Box<[u8]>>,
    /// A function with no blocks, which holds the constants of initializers and metadata.
    pub constants: Function,
    /// Whether the input had debug information, kept or not.
    pub had_debug_info: bool,
}

impl Default for Module {
    fn default() -> Self {
        Self {
            source_filename: Box::default(),
            triple: String::new(),
            assembly: Vec::new(),
            types: Types::default(),
            globals: Vec::new(),
            comdats: Vec::new(),
            attribute_lists: vec![AttrList::default()],
            metadata: Metadata::default(),
            sync_scopes: Vec::new(),
            constants: Function::default(),
            had_debug_info: false,
        }
    }
}

impl std::ops::Index<GlobalId> for Module {
    type Output = Global;
    #[inline]
    fn index(&self, id: GlobalId) -> &Global {
        &self.globals[id.index()]
    }
}

impl std::ops::Index<AttrListId> for Module {
    type Output = AttrList;
    #[inline]
    fn index(&self, id: AttrListId) -> &AttrList {
        &self.attribute_lists[id.0 as usize]
    }
}

impl Module {
    pub fn global_ids(&self) -> impl DoubleEndedIterator<Item = GlobalId> + Clone + use<> {
        (0..self.globals.len()).map(GlobalId::new)
    }

    /// Requires a function.
    pub fn signature(&self, function: GlobalId) -> &Signature {
        self.types.signature(self[function].value_type)
    }

    pub fn attributes(&self, global: GlobalId) -> &AttrList {
        &self[self[global].attributes()]
    }

    /// Whether a function's size matters more than its speed.
    pub fn is_kept_small(&self, function: GlobalId) -> bool {
        let attributes = &self.attributes(function).function;
        attributes.has(Attr::OptSize) || attributes.has(Attr::MinSize) || attributes.has(Attr::Cold)
    }

    /// The function that a call names, if it names one with the call's own type.
    #[inline]
    pub fn direct_callee(&self, function: &Function, call: Value) -> Option<GlobalId> {
        let callee = function.operand(call, 0);
        if function[callee].op != Op::Global {
            return None;
        }
        let (id, offset) = function.global_of(callee);
        (offset == 0 && self[id].is_function() && self[id].value_type == function.call_site(call).function_type)
            .then_some(id)
    }

    /// The attributes of a call, and then those of its callee.
    #[inline]
    pub fn call_attributes(&self, function: &Function, call: Value) -> [&AttrList; 2] {
        let callee = self.direct_callee(function, call).map_or(AttrListId::default(), |id| self[id].attributes());
        [&self[function.call_site(call).attributes], &self[callee]]
    }

    /// Whether a call or its callee has a function attribute.
    #[inline]
    pub fn call_has(&self, function: &Function, call: Value, attr: Attr) -> bool {
        self.call_attributes(function, call).iter().any(|list| list.function.has(attr))
    }

    pub fn call_effects(&self, function: &Function, call: Value) -> Effects {
        let [site, callee] = self.call_attributes(function, call).map(|list| AttrSet::effects(&list.function));
        site.intersect(callee)
    }

    /// The value of an integer in `llvm.module.flags`.
    pub fn flag(&self, name: &str) -> Option<u64> {
        let (_, flags) = self.metadata.named.iter().find(|(name, _)| &**name == b"llvm.module.flags")?;
        flags.iter().find_map(|&flag| match *self.metadata.operands(flag) {
            [_, key, value] if self.metadata.string(key) == Some(name.as_bytes()) => {
                self.constants.as_u64(self.metadata.constant(value)?)
            }
            _ => None,
        })
    }
}

/// Gives out the bodies of a module's functions, each at most once, to any thread.
pub trait Bodies: Sync {
    /// Requires a global that [`Global::has_body`].
    fn take(&self, module: &Module, function: GlobalId) -> Result<Function>;
}

/// Bodies that are already in memory, indexed by global.
#[derive(Default, Debug)]
pub struct StoredBodies(Vec<std::sync::Mutex<Option<Function>>>);

impl StoredBodies {
    pub fn new(bodies: Vec<Option<Function>>) -> Self {
        Self(bodies.into_iter().map(std::sync::Mutex::new).collect())
    }
}

impl Bodies for StoredBodies {
    fn take(&self, _: &Module, function: GlobalId) -> Result<Function> {
        let body = self.0[function.index()].lock().expect("no thread panics while it holds a body").take();
        Ok(body.expect("each body is taken once"))
    }
}
