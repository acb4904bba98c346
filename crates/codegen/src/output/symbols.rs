//! The symbol table: one entry for each name that the linker will see, and the labels that it will not.

use super::{CompiledFunction, Symbol, refuse};
use lemmac_ir::{Block, Global, GlobalId, GlobalKind, Linkage, Module, Result, Visibility, define_id};
use object::elf;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::collections::hash_map::Entry::{Occupied, Vacant};

define_id!(
    /// A global has the symbol of its own number, unless it shares its name with another.
    SymbolId
);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Undefined,
    Common { align: u64 },
    At { section: usize, offset: u64 },
}

#[derive(Debug)]
pub struct Entry<'a> {
    pub name: Cow<'a, [u8]>,
    /// ELF's `STB_`, `STT_` and `STV_`.
    pub binding: u8,
    pub kind: u8,
    pub visibility: u8,
    pub place: Place,
    pub size: u64,
    /// For an alias or an ifunc, the function or variable that it lies in, and how far in.
    pub alias_of: Option<(SymbolId, i64)>,
    /// An object has no entry for a label, and refers to its section instead.
    pub is_label: bool,
    pub is_referenced: bool,
}

impl<'a> Entry<'a> {
    fn external(name: Cow<'a, [u8]>) -> Self {
        Self {
            name,
            binding: elf::STB_GLOBAL,
            kind: elf::STT_NOTYPE,
            visibility: elf::STV_DEFAULT,
            place: Place::Undefined,
            size: 0,
            alias_of: None,
            is_label: false,
            is_referenced: false,
        }
    }

    fn of_global(id: GlobalId, global: &'a Global) -> Self {
        let name = match &*global.name {
            // The front end asks for exactly this name.
            [1, exact @ ..] if !exact.is_empty() => exact.into(),
            [] if global.linkage == Linkage::Private => format!(".L__unnamed_{}", id.0).into_bytes().into(),
            [] => format!("__unnamed_{}", id.0).into_bytes().into(),
            name if global.linkage == Linkage::Private => [b".L", name].concat().into(),
            name => name.into(),
        };
        let binding = match global.linkage {
            Linkage::Private | Linkage::Internal => elf::STB_LOCAL,
            Linkage::External | Linkage::AvailableExternally | Linkage::Common | Linkage::Appending => elf::STB_GLOBAL,
            Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::Weak | Linkage::WeakOdr | Linkage::ExternWeak => {
                elf::STB_WEAK
            }
        };
        let kind = match global.kind {
            _ if global.thread_local.is_some() => elf::STT_TLS,
            _ if !is_emitted(global) => elf::STT_NOTYPE,
            GlobalKind::Function { .. } => elf::STT_FUNC,
            GlobalKind::IFunc { .. } => elf::STT_GNU_IFUNC,
            _ => elf::STT_OBJECT,
        };
        let visibility = match global.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
        };
        Self { binding, kind, visibility, ..Self::external(name) }
    }

    pub fn is_needed(&self) -> bool {
        self.is_referenced || self.place != Place::Undefined
    }
}

/// Whether the output defines it. `llvm.used` and its like are messages to the compiler.
pub fn is_emitted(global: &Global) -> bool {
    global.is_definition()
        && global.linkage != Linkage::AvailableExternally
        && !global.name.starts_with(b"llvm.")
        && global.section.as_deref() != Some(b"llvm.metadata")
}

pub struct Symbols<'a> {
    module: &'a Module,
    pub entries: Vec<Entry<'a>>,
    of_global: Vec<SymbolId>,
    by_name: FxHashMap<Cow<'a, [u8]>, SymbolId>,
    /// By function, the start of its read-only bytes.
    read_only: Vec<SymbolId>,
    /// By global, the label at its start if anything needs one.
    pub starts: Vec<SymbolId>,
    blocks: FxHashMap<(GlobalId, Block), SymbolId>,
    /// By function, the start of its table of exceptions.
    pub exception_tables: FxHashMap<GlobalId, SymbolId>,
    /// By personality or type of exception, the word that holds its address.
    pub addresses: FxHashMap<GlobalId, SymbolId>,
    is_for_library: bool,
}

impl<'a> std::ops::Index<SymbolId> for Symbols<'a> {
    type Output = Entry<'a>;
    fn index(&self, id: SymbolId) -> &Entry<'a> {
        &self.entries[id.index()]
    }
}

impl std::ops::IndexMut<SymbolId> for Symbols<'_> {
    fn index_mut(&mut self, id: SymbolId) -> &mut Self::Output {
        &mut self.entries[id.index()]
    }
}

impl<'a> Symbols<'a> {
    pub fn new(module: &'a Module, is_code_object: bool) -> Result<Self> {
        let entries: Vec<Entry> = module.global_ids().map(|id| Entry::of_global(id, &module[id])).collect();
        let mut of_global: Vec<SymbolId> = (0..entries.len()).map(SymbolId::new).collect();
        let mut by_name = FxHashMap::with_capacity_and_hasher(entries.len(), Default::default());
        // Of two globals with one name, a definition must win, and then a strong reference.
        let rank = |global: &Global| match global.kind {
            GlobalKind::Removed => 3,
            _ if is_emitted(global) => 0,
            _ => 1 + u8::from(global.linkage == Linkage::ExternWeak),
        };
        let ranks: Vec<u8> = module.globals.iter().map(rank).collect();
        for wanted in 0..3 {
            for index in (0..entries.len()).filter(|&index| ranks[index] == wanted) {
                let global = &module.globals[index];
                if entries[index].name.contains(&0) {
                    return Err(refuse(global, "its name holds a zero byte"));
                }
                of_global[index] = match by_name.entry(entries[index].name.clone()) {
                    Vacant(slot) => *slot.insert(SymbolId::new(index)),
                    Occupied(_) if wanted == 0 => return Err(refuse(global, "another definition has the same symbol")),
                    Occupied(known) => *known.get(),
                };
            }
        }
        let (read_only, starts) = (vec![SymbolId::NONE; entries.len()], vec![SymbolId::NONE; entries.len()]);
        let is_for_library =
            !is_code_object && module.flag("PIC Level").is_some() && module.flag("PIE Level").is_none();
        Ok(Self {
            module,
            entries,
            of_global,
            by_name,
            read_only,
            starts,
            blocks: FxHashMap::default(),
            exception_tables: FxHashMap::default(),
            addresses: FxHashMap::default(),
            is_for_library,
        })
    }

    pub fn of_global(&self, global: GlobalId) -> SymbolId {
        self.of_global[global.index()]
    }

    pub fn named(&self, name: &[u8]) -> Option<SymbolId> {
        self.by_name.get(name).copied()
    }

    fn push(&mut self, entry: Entry<'a>) -> SymbolId {
        self.entries.push(entry);
        SymbolId::new(self.entries.len() - 1)
    }

    pub fn add_label(&mut self, name: String, place: Place) -> SymbolId {
        self.push(Entry { binding: elf::STB_LOCAL, place, is_label: true, ..Entry::external(name.into_bytes().into()) })
    }

    pub fn add_read_only(&mut self, function: GlobalId) -> SymbolId {
        self.read_only[function.index()] = self.add_label(format!(".LCPI{}", function.0), Place::Undefined);
        self.read_only[function.index()]
    }

    /// The word for a global's address. It has the name that other compilers give it, so a program needs only one.
    pub fn add_address(&mut self, global: GlobalId) -> SymbolId {
        let target = &self[self.of_global(global)];
        let name = [b"DW.ref.", &*target.name].concat();
        let is_own = target.binding == elf::STB_LOCAL;
        let (binding, visibility) =
            if is_own { (elf::STB_LOCAL, elf::STV_DEFAULT) } else { (elf::STB_WEAK, elf::STV_HIDDEN) };
        let symbol = self.push(Entry { binding, visibility, kind: elf::STT_OBJECT, ..Entry::external(name.into()) });
        self.addresses.insert(global, symbol);
        symbol
    }

    /// The symbol of a kernel's descriptor. No other definition may take the kernel's place, as the two belong together.
    pub fn add_descriptor(&mut self, kernel: GlobalId) -> Result<SymbolId> {
        let code = self.of_global(kernel);
        let (name, Entry { binding, visibility, .. }) = ([&*self[code].name, b".kd"].concat(), &self[code]);
        if self.named(&name).is_some() {
            return Err(refuse(&self.module[kernel], "another global has the name of its descriptor"));
        }
        let (binding, visibility) = (*binding, *visibility);
        if binding != elf::STB_LOCAL && visibility == elf::STV_DEFAULT {
            self[code].visibility = elf::STV_PROTECTED;
        }
        Ok(self.push(Entry { binding, visibility, kind: elf::STT_OBJECT, ..Entry::external(name.into()) }))
    }

    /// Requires that the function has its place.
    pub fn add_blocks(&mut self, function: &CompiledFunction) {
        let Place::At { section, offset } = self[self.of_global(function.id)].place else { return };
        for &(block, distance) in &function.labels {
            let place = Place::At { section, offset: offset + u64::from(distance) };
            let label = self.add_label(format!(".Lblock{}_{}", function.id.0, block.0), place);
            self.blocks.insert((function.id, block), label);
        }
    }

    /// A label for this module's own definition, whichever one the symbol comes to mean.
    pub fn start_of(&mut self, global: GlobalId) -> SymbolId {
        if self.starts[global.index()].is_none() {
            let place = self[self.of_global(global)].place;
            self.starts[global.index()] = self.add_label(format!(".Lstart{}", global.0), place);
        }
        self.starts[global.index()]
    }

    /// Code reaches a `dso_local` definition directly, which in a library a linker allows only through a local name.
    pub fn resolve_in_code(&mut self, function: GlobalId, symbol: Symbol) -> Result<SymbolId> {
        if self.is_for_library
            && let Symbol::Global(id) = symbol
            && let global = &self.module[id]
            && (global.dso_local, global.linkage, global.visibility) == (true, Linkage::External, Visibility::Default)
            && matches!(global.kind, GlobalKind::Function { .. } | GlobalKind::Variable { .. })
            && is_emitted(global)
            && global.comdat.is_none()
            && global.thread_local.is_none()
        {
            return Ok(self.start_of(id));
        }
        self.resolve(function, symbol)
    }

    /// The symbol for a reference from `user`, a function or a variable. Requires that all functions have places.
    pub fn resolve(&mut self, user: GlobalId, symbol: Symbol) -> Result<SymbolId> {
        match symbol {
            Symbol::Global(id) => {
                let global = &self.module[id];
                if matches!(global.kind, GlobalKind::Removed) || global.name.starts_with(b"llvm.") {
                    let cause = format!("it refers to @{}, which has no address", global.display_name());
                    return Err(refuse(&self.module[user], cause));
                }
                Ok(self.of_global(id))
            }
            Symbol::Runtime(name) => Ok(self.named(name.as_bytes()).unwrap_or_else(|| {
                let id = self.push(Entry::external(name.as_bytes().into()));
                self.by_name.insert(name.as_bytes().into(), id);
                id
            })),
            Symbol::ReadOnly => Ok(self.read_only[user.index()]),
            Symbol::Block(function, block) => {
                if let Some(&label) = self.blocks.get(&(function, block)) {
                    return Ok(label);
                }
                if !is_emitted(&self.module[function]) {
                    return Err(refuse(&self.module[user], "it refers to a block of a function that is not emitted"));
                }
                Ok(self.start_of(function))
            }
        }
    }
}
