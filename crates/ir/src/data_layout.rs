//! LLVM's data layout string: byte order, pointer sizes and alignments.

use crate::{Error, MAX_INT_WIDTH, Result, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerLayout {
    pub address_space: u32,
    pub bits: u32,
    pub align: u64,
    pub index_bits: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// As the input spelled it; empty if it had none.
    pub text: String,
    pub big_endian: bool,
    pub alloca_address_space: u32,
    pub program_address_space: u32,
    pub native_widths: Vec<u32>,
    pub non_integral_address_spaces: Vec<u32>,
    /// Address space zero comes first.
    pointers: Vec<PointerLayout>,
    /// Each list holds (bits, alignment in bytes), sorted.
    ints: Vec<(u32, u64)>,
    floats: Vec<(u32, u64)>,
    vectors: Vec<(u32, u64)>,
}

impl Default for DataLayout {
    fn default() -> Self {
        Self {
            text: String::new(),
            big_endian: false,
            alloca_address_space: 0,
            program_address_space: 0,
            native_widths: Vec::new(),
            non_integral_address_spaces: Vec::new(),
            pointers: vec![PointerLayout { address_space: 0, bits: 64, align: 8, index_bits: 64 }],
            ints: vec![(8, 1), (16, 2), (32, 4), (64, 4)],
            floats: Vec::new(),
            vectors: Vec::new(),
        }
    }
}

impl DataLayout {
    pub fn parse(text: &str) -> Result<Self> {
        let mut layout = Self { text: text.to_owned(), ..Self::default() };
        for part in text.split('-').filter(|part| !part.is_empty()) {
            layout.apply(part).ok_or_else(|| Error::new(format!("invalid part '{part}' in the data layout")))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, part: &str) -> Option<()> {
        let (letters, rest) = part.split_at(part.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(part.len()));
        if matches!(letters, "m" | "a" | "s" | "S" | "G" | "Fi" | "Fn") {
            return Some(());
        }
        let number = |field: &str| if field.is_empty() { Some(0) } else { field.parse::<u32>().ok() };
        let numbers = rest.split(':').map(number).collect::<Option<Vec<u32>>>()?;
        let align = |bits: u32| (bits >= 8 && bits.is_power_of_two()).then_some(u64::from(bits / 8));
        let width = |bits: u32| (1..=MAX_INT_WIDTH).contains(&bits).then_some(bits);
        match letters {
            "e" | "E" => self.big_endian = letters == "E",
            "A" => self.alloca_address_space = numbers[0],
            "P" => self.program_address_space = numbers[0],
            "n" => self.native_widths = numbers,
            "ni" => self.non_integral_address_spaces = numbers[1..].to_vec(),
            "p" => {
                let bits = width(*numbers.get(1)?)?;
                let index_bits = width(*numbers.get(4).unwrap_or(&bits))?;
                let pointer =
                    PointerLayout { address_space: numbers[0], bits, align: align(*numbers.get(2)?)?, index_bits };
                match self.pointers.iter_mut().find(|old| old.address_space == numbers[0]) {
                    Some(old) => *old = pointer,
                    None => self.pointers.push(pointer),
                }
            }
            "i" | "f" | "v" => {
                let list = match letters {
                    "i" => &mut self.ints,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                list.retain(|&(bits, _)| bits != numbers[0]);
                list.push((numbers[0], align(*numbers.get(1)?)?));
                list.sort_unstable();
            }
            _ => return None,
        }
        Some(())
    }

    #[inline]
    pub fn pointer(&self, address_space: u32) -> &PointerLayout {
        self.pointers.iter().find(|pointer| pointer.address_space == address_space).unwrap_or(&self.pointers[0])
    }

    /// The ABI alignment of a scalar or a vector that has `bits` bits.
    pub(crate) fn align_of(&self, ty: Type, bits: u32) -> u64 {
        if ty.is_scalar_int() {
            return self.ints.iter().find(|entry| entry.0 >= bits).or(self.ints.last()).map_or(1, |entry| entry.1);
        }
        if ty.is_ptr() && !ty.is_vector() {
            return self.pointer(ty.address_space()).align;
        }
        let list = if ty.is_vector() { &self.vectors } else { &self.floats };
        let natural = u64::from(bits.div_ceil(8)).next_power_of_two();
        list.iter().find(|entry| entry.0 == bits).map_or(natural, |entry| entry.1)
    }
}
