//! Loads an ELF code object into one image: a shared one by its segments, a relocatable one by its sections.

use crate::kernel::{Kernel, read_kernels};
use crate::memory::IMAGE_BASE;
use crate::{Error, Result};
use object::elf::{self, FileHeader64};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian as LE, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable};
use object::{Relocation, RelocationFlags, RelocationTarget, SymbolKind, SymbolSection};
use std::ops::Range;

type File<'a> = ElfFile64<'a, LE>;

const LARGEST_IMAGE: u64 = 1 << 30;
const METADATA_NOTE: u32 = 32;
const HSA_ABI: u8 = 64;
/// gfx1100, gfx1103, gfx1101, gfx1102 and gfx11-generic, in the ELF header's flags.
const MACHINES: [u32; 5] = [0x41, 0x44, 0x46, 0x47, 0x54];

/// Kernels that are ready to launch.
#[derive(Default)]
pub struct CodeObject {
    pub(crate) image: Vec<u8>,
    pub(crate) writable: Vec<Range<usize>>,
    pub(crate) executable: Vec<Range<usize>>,
    /// Offsets in the image.
    functions: Vec<(usize, String)>,
    kernels: Vec<Kernel>,
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self(format!("the ELF file is damaged: {error}"))
    }
}

impl CodeObject {
    pub fn load(bytes: &[u8]) -> Result<Self> {
        check_header(bytes)?;
        let file = File::parse(bytes)?;
        let mut object = Self::default();
        let is_shared = file.elf_header().e_type(LE) == elf::ET_DYN;
        let starts = if is_shared { object.map_segments(&file)? } else { object.place_sections(&file)? };
        let layout = Layout { file: &file, starts, is_shared };
        object.relocate(&layout)?;
        for symbol in file.symbols().chain(file.dynamic_symbols()).filter(|symbol| symbol.kind() == SymbolKind::Text) {
            object.functions.extend(layout.offset(&symbol).zip(symbol.name().ok().map(String::from)));
        }
        // A run-time loader sees only the dynamic symbols of a shared object.
        let symbols = || if is_shared { file.dynamic_symbols() } else { file.symbols() };
        let find = |name: &str| layout.offset(&symbols().find(|symbol| symbol.name() == Ok(name))?);
        for section in file.elf_section_table().iter() {
            let Some(mut notes) = section.notes(LE, bytes)? else { continue };
            while let Some(note) = notes.next()? {
                if note.name() == b"AMDGPU" && note.n_type(LE) == METADATA_NOTE {
                    object.kernels.extend(read_kernels(note.desc(), &object.image, &find)?);
                }
            }
        }
        Ok(object)
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    pub fn kernel(&self, name: &str) -> Result<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name).ok_or_else(|| {
            let names: Vec<_> = self.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
            Error(format!("there is no kernel named '{name}'; the kernels are: {}", names.join(", ")))
        })
    }

    /// Such as `sum+0x1c`.
    pub(crate) fn describe_offset(&self, offset: usize) -> String {
        match self.functions.iter().filter(|(start, _)| *start <= offset).max() {
            Some((start, name)) => format!("{name}+{:#x}", offset - start),
            None => format!("{offset:#x}"),
        }
    }

    fn map(&mut self, start: u64, size: u64, bytes: &[u8], is_writable: bool, is_code: bool) -> Result<()> {
        if start.saturating_add(size) > LARGEST_IMAGE {
            fail!("the code object needs more than 1 GiB of memory");
        }
        let range = start as usize..(start + size) as usize;
        let bytes = &bytes[..bytes.len().min(range.len())];
        self.image.resize(self.image.len().max(range.end), 0);
        self.image[range.start..][..bytes.len()].copy_from_slice(bytes);
        self.writable.extend(is_writable.then(|| range.clone()));
        self.executable.extend(is_code.then_some(range));
        Ok(())
    }

    fn map_segments(&mut self, file: &File) -> Result<Vec<Option<u64>>> {
        for segment in file.elf_program_headers().iter().filter(|segment| segment.p_type(LE) == elf::PT_LOAD) {
            let Ok(bytes) = segment.data(LE, file.data()) else { fail!("a segment lies outside the ELF file") };
            let has = |flag: u32| segment.p_flags(LE) & flag != 0;
            self.map(segment.p_vaddr(LE), segment.p_memsz(LE), bytes, has(elf::PF_W), has(elf::PF_X))?;
        }
        Ok(vec![Some(0); file.elf_section_table().len()])
    }

    fn place_sections(&mut self, file: &File) -> Result<Vec<Option<u64>>> {
        let place = |section: &elf::SectionHeader64<LE>| {
            let has = |flag: u32| section.sh_flags(LE) & u64::from(flag) != 0;
            if !has(elf::SHF_ALLOC) {
                return Ok(None);
            }
            let start = (self.image.len() as u64).next_multiple_of(section.sh_addralign(LE).clamp(1, LARGEST_IMAGE));
            let bytes = section.data(LE, file.data())?;
            self.map(start, section.sh_size(LE), bytes, has(elf::SHF_WRITE), has(elf::SHF_EXECINSTR))?;
            Ok(Some(start))
        };
        file.elf_section_table().iter().map(place).collect()
    }

    fn relocate(&mut self, layout: &Layout) -> Result<()> {
        for (offset, relocation) in layout.file.dynamic_relocations().into_iter().flatten().filter(|_| layout.is_shared)
        {
            self.apply(offset, &relocation, layout.target(&relocation)?)?;
        }
        for section in layout.file.sections().filter(|_| !layout.is_shared) {
            let Some(start) = layout.starts[section.index().0] else { continue };
            for (offset, relocation) in section.relocations() {
                self.apply(start.saturating_add(offset), &relocation, layout.target(&relocation)?)?;
            }
        }
        Ok(())
    }

    fn apply(&mut self, offset: u64, relocation: &Relocation, mut target: u64) -> Result<()> {
        let RelocationFlags::Elf { r_type } = relocation.flags() else { return Ok(()) };
        let goes_through_table = matches!(r_type, 7..=9);
        if goes_through_table {
            let entry = (self.image.len() as u64).next_multiple_of(8);
            self.map(entry, 8, &target.to_le_bytes(), false, false)?;
            target = IMAGE_BASE + entry;
        }
        let absolute = target.wrapping_add_signed(relocation.addend());
        let relative = absolute.wrapping_sub(IMAGE_BASE).wrapping_sub(offset);
        let (value, size) = match r_type {
            0 => return Ok(()),                           // NONE
            1 | 6 => (absolute, 4),                       // ABS32_LO, ABS32
            2 => (absolute >> 32, 4),                     // ABS32_HI
            3 => (absolute, 8),                           // ABS64
            4 | 7 | 8 | 10 => (relative, 4),              // REL32, GOTPCREL, GOTPCREL32_LO, REL32_LO
            5 => (relative, 8),                           // REL64
            9 | 11 => (relative >> 32, 4),                // GOTPCREL32_HI, REL32_HI
            13 => (IMAGE_BASE.wrapping_add(absolute), 8), // RELATIVE64
            14 => (relative.wrapping_sub(4) >> 2, 2),     // REL16
            _ => fail!("the relocation type {r_type} is not supported"),
        };
        let Some(place) = self.image.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..size)) else {
            fail!("a relocation lies outside the code object");
        };
        place.copy_from_slice(&value.to_le_bytes()[..size]);
        Ok(())
    }
}

struct Layout<'a> {
    file: &'a File<'a>,
    /// What to add to a symbol's value in each section that is loaded.
    starts: Vec<Option<u64>>,
    is_shared: bool,
}

impl Layout<'_> {
    fn offset<'a>(&self, symbol: &impl ObjectSymbol<'a>) -> Option<usize> {
        let start = (*self.starts.get(symbol.section_index()?.0)?)?;
        start.checked_add(symbol.address()).filter(|&offset| offset <= LARGEST_IMAGE).map(|offset| offset as usize)
    }

    fn target(&self, relocation: &Relocation) -> Result<u64> {
        let RelocationTarget::Symbol(index) = relocation.target() else { return Ok(0) };
        let table = if self.is_shared { self.file.dynamic_symbol_table() } else { self.file.symbol_table() };
        let Some(table) = table else { fail!("the code object has relocations but no symbols") };
        let symbol = table.symbol_by_index(index)?;
        match self.offset(&symbol) {
            Some(offset) => Ok(IMAGE_BASE + offset as u64),
            None if symbol.section() == SymbolSection::Absolute => Ok(symbol.address()),
            None if symbol.is_weak() => Ok(0),
            None => fail!("the code object uses the symbol '{}', but does not define it", symbol.name()?),
        }
    }
}

fn check_header(bytes: &[u8]) -> Result<()> {
    if !bytes.starts_with(&elf::ELFMAG) {
        fail!("this is not a code object: it does not start as an ELF file does");
    }
    let header = FileHeader64::<LE>::parse(bytes)?;
    let (identity, machine) = (header.e_ident(), header.e_flags(LE) & 0xff);
    if header.e_machine(LE) != elf::EM_AMDGPU {
        fail!("this ELF file is not for AMDGPU: its machine is {}", header.e_machine(LE));
    }
    if identity.os_abi != HSA_ABI {
        fail!("this code object is not for amdgcn-amd-amdhsa: its OS ABI is {}", identity.os_abi);
    }
    let version = u32::from(identity.abi_version) + 2;
    if !matches!(version, 5 | 6) {
        fail!("this is a code object of version {version}; only versions 5 and 6 are supported");
    }
    if !MACHINES.contains(&machine) {
        fail!(
            "this code object is for another chip (EF_AMDGPU_MACH {machine:#x}); only gfx1100 to gfx1103 are supported"
        );
    }
    if !matches!(header.e_type(LE), elf::ET_REL | elf::ET_DYN) {
        fail!("this code object is neither relocatable nor shared");
    }
    Ok(())
}
