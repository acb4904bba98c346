//! NumPy's `.npy` files, versions 1 to 3, that hold little-endian numbers in C order.

const MAGIC: &[u8] = b"\x93NUMPY";
const DATA_ALIGNMENT: usize = 64;
/// NumPy's own limit, which also keeps a header short enough for version 1.
const MOST_DIMENSIONS: usize = 64;

#[derive(Clone)]
pub struct Header {
    /// NumPy's kind of element, such as `f`.
    pub letter: char,
    pub element_size: usize,
    pub shape: Vec<usize>,
}

impl Header {
    /// Of the data, in bytes.
    pub fn size(&self) -> Result<usize, String> {
        let size = self.shape.iter().try_fold(self.element_size, |size, &length| size.checked_mul(length));
        size.filter(|_| self.shape.len() <= MOST_DIMENSIONS).ok_or_else(|| "the shape is too large".into())
    }

    /// The whole file, as `numpy.save` would lay it out.
    pub fn write(&self, data: &[u8]) -> Vec<u8> {
        let Self { letter, element_size, shape } = self;
        let order = if *element_size == 1 || *letter == 'V' { '|' } else { '<' };
        let lengths = shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
        let comma = if shape.len() == 1 { "," } else { "" };
        let fields = format!(
            "{{'descr': '{order}{letter}{element_size}', 'fortran_order': False, 'shape': ({lengths}{comma}), }}"
        );
        let prefix = MAGIC.len() + 4;
        let width = (prefix + fields.len() + 1).next_multiple_of(DATA_ALIGNMENT) - prefix - 1;
        let text = format!("{fields:width$}\n");
        [MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes(), data].concat()
    }
}

/// Returns the header and the data.
pub fn read(mut bytes: Vec<u8>) -> Result<(Header, Vec<u8>), String> {
    let after_length = match bytes.strip_prefix(MAGIC) {
        None if bytes.starts_with(b"PK") => return Err("this is a .npz archive; save one array with numpy.save".into()),
        None => return Err("this is not a .npy file: it does not start with \\x93NUMPY".into()),
        Some([1, 0, rest @ ..]) => {
            rest.split_first_chunk().map(|(size, rest)| (u16::from_le_bytes(*size).into(), rest))
        }
        Some([2 | 3, 0, rest @ ..]) => rest.split_first_chunk().map(|(size, rest)| (u32::from_le_bytes(*size), rest)),
        Some([major, minor, ..]) => return Err(format!("version {major}.{minor} of the .npy format is not supported")),
        Some(_) => None,
    };
    let parts = after_length.and_then(|(size, rest)| rest.split_at_checked(size as usize));
    let (text, data) = parts.ok_or("the file ends inside its header")?;
    let header = parse_header(&String::from_utf8_lossy(text))?;
    let size = header.size()?;
    if data.len() != size {
        return Err(format!("the header promises {size} bytes of data, but the file has {}", data.len()));
    }
    bytes.drain(..bytes.len() - size);
    Ok((header, bytes))
}

fn parse_header(text: &str) -> Result<Header, String> {
    let text: String = text.replace('"', "'").split_whitespace().collect();
    let after = |key: &str| text.split_once(&format!("'{key}':")).map(|(_, rest)| rest);
    let invalid = |key: &str| format!("the header has no valid '{key}'");
    let between = |key, open, close| Some(after(key)?.strip_prefix(open)?.split_once(close)?.0);

    let lengths = between("shape", '(', ')')
        .and_then(|list| list.split_terminator(',').map(|length| length.parse().ok()).collect());
    let shape: Vec<usize> = lengths.ok_or_else(|| invalid("shape"))?;
    match after("fortran_order") {
        Some(rest) if rest.starts_with("True") && shape.iter().filter(|&&length| length > 1).count() > 1 => {
            return Err("the array is in Fortran order; save numpy.ascontiguousarray of it".into());
        }
        Some(rest) if rest.starts_with("True") || rest.starts_with("False") => {}
        _ => return Err(invalid("fortran_order")),
    }
    if after("descr").is_some_and(|rest| rest.starts_with('[')) {
        return Err("the array has a structured type; save its view as uint8".into());
    }
    let element = between("descr", '\'', '\'').ok_or_else(|| invalid("descr"))?;
    let mut characters = element.trim_start_matches(['<', '>', '|', '=']).chars();
    match (characters.next(), characters.as_str().parse()) {
        (Some(_), Ok(2..)) if element.starts_with('>') => Err("the array is big-endian, and the GPU is not".into()),
        (Some(letter @ ('b' | 'i' | 'u' | 'f' | 'c' | 'V')), Ok(element_size @ 1..)) => {
            Ok(Header { letter, element_size, shape })
        }
        _ => Err(format!("the array's elements are '{}', not numbers", element.escape_debug())),
    }
}
