//! The chip, the mode and the kind of code object that the command line and the module ask for.

use lemmac_ir::{Error, Global, GlobalId, GlobalKind, Module, Result};

const MAX_GROUP_SIZE: u32 = 1024;

#[derive(PartialEq, Eq, Debug)]
pub struct Chip {
    pub name: &'static str,
    /// ELF's `EF_AMDGPU_MACH`.
    pub(crate) machine: u32,
    /// How many vector registers a SIMD has for all its waves.
    pub(crate) register_file: u32,
}

static CHIPS: [Chip; 4] = [
    Chip { name: "gfx1100", machine: 0x41, register_file: 1536 },
    Chip { name: "gfx1101", machine: 0x46, register_file: 1536 },
    Chip { name: "gfx1102", machine: 0x47, register_file: 1024 },
    Chip { name: "gfx1103", machine: 0x44, register_file: 1024 },
];

const GRAPHICS_CONVENTIONS: [(u16, &str); 11] = [
    (87, "vs"),
    (88, "gs"),
    (89, "ps"),
    (90, "cs"),
    (93, "hs"),
    (95, "ls"),
    (96, "es"),
    (100, "gfx"),
    (104, "cs_chain"),
    (105, "cs_chain_preserve"),
    (124, "gfx_whole_wave"),
];

impl Chip {
    pub fn named(name: &str) -> std::result::Result<&'static Self, String> {
        let found = CHIPS.iter().find(|chip| chip.name == name);
        found.ok_or_else(|| format!("unsupported AMDGPU processor '{name}': lemmac supports gfx1100 to gfx1103"))
    }
}

/// Whether a list of features turns CU mode on or off. It refuses what lemmac cannot honour.
pub fn cu_mode_in(features: &str) -> std::result::Result<Option<bool>, String> {
    features.split(',').try_fold(None, |mode, feature| match feature.trim_start_matches('+') {
        "wavefrontsize64" | "-wavefrontsize32" => {
            Err(format!("unsupported target feature '{feature}': lemmac supports wave32, but not wave64"))
        }
        "cumode" => Ok(Some(true)),
        "-cumode" => Ok(Some(false)),
        _ => Ok(mode),
    })
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub(crate) chip: &'static Chip,
    /// For functions whose attributes do not say.
    cu_mode: bool,
    /// Of the code object: 5 or 6.
    pub(crate) version: u8,
}

fn attribute<'a>(module: &'a Module, function: &Global, name: &str) -> Option<&'a str> {
    str::from_utf8(module[function.attributes()].function.string(name)?).ok().filter(|text| !text.is_empty())
}

impl Settings {
    /// Refuses a module that is meant for another chip, for wave64 or for graphics.
    pub fn new(module: &Module, processor: Option<&str>, features: &str) -> Result<Self> {
        let mut chip = processor.filter(|name| !name.is_empty()).map(Chip::named).transpose().map_err(Error::new)?;
        for function in module.globals.iter().filter(|global| global.has_body()) {
            let refuse = |cause: String| Error::at(function.offset, format!("@{}: {cause}", function.display_name()));
            if let GlobalKind::Function { convention, .. } = function.kind
                && let Some((_, name)) = GRAPHICS_CONVENTIONS.iter().find(|known| known.0 == convention.0)
            {
                return Err(refuse(format!("graphics is not supported: it has the calling convention amdgpu_{name}")));
            }
            let own_chip = attribute(module, function, "target-cpu").map(Chip::named).transpose().map_err(refuse)?;
            chip = chip.or(own_chip);
            cu_mode_in(attribute(module, function, "target-features").unwrap_or_default()).map_err(refuse)?;
        }
        let version = match module.flag("amdhsa_code_object_version") {
            Some(500) => 5,
            Some(600) | None => 6,
            Some(other) => {
                let cause = format!("unsupported amdhsa_code_object_version {other}: lemmac supports 500 and 600");
                return Err(Error::new(cause));
            }
        };
        let cu_mode = cu_mode_in(features).map_err(Error::new)?.unwrap_or(false);
        Ok(Self { chip: chip.unwrap_or(&CHIPS[0]), cu_mode, version })
    }

    /// The most vector registers with which a work-group of the function's largest size still fits.
    pub(crate) fn vector_limit(&self, module: &Module, function: GlobalId) -> u16 {
        let simds = if self.is_cu_mode(module, &module[function]) { 2 } else { 4 };
        let (file, waves) = (self.chip.register_file, max_group_size(module, function).div_ceil(32 * simds));
        (64 / waves * (file / 64)).min(256) as u16
    }

    /// Whether all waves of a work-group run on one compute unit, and so share its cache.
    pub(crate) fn is_cu_mode(&self, module: &Module, function: &Global) -> bool {
        attribute(module, function, "target-features").and_then(|list| cu_mode_in(list).ok()?).unwrap_or(self.cu_mode)
    }
}

pub fn max_group_size(module: &Module, function: GlobalId) -> u32 {
    let range = attribute(module, &module[function], "amdgpu-flat-work-group-size");
    let limit = range.and_then(|range| range.split_once(',')?.1.trim().parse().ok());
    let required = || Some(required_group_size(module, function)?.into_iter().fold(1, u32::saturating_mul));
    limit.or_else(required).unwrap_or(MAX_GROUP_SIZE).clamp(1, MAX_GROUP_SIZE)
}

pub fn required_group_size(module: &Module, id: GlobalId) -> Option<[u32; 3]> {
    let metadata = &module.metadata;
    let mut attachments = module[id].attachments.iter();
    let (_, node) = attachments.find(|(kind, _)| &*metadata.kinds[kind.0 as usize] == b"reqd_work_group_size")?;
    let size = |&operand| u32::try_from(module.constants.as_u64(metadata.constant(operand)?)?).ok();
    metadata.operands(*node).iter().map(size).collect::<Option<Vec<_>>>()?.try_into().ok()
}
