//! The error that every stage returns for bad or unsupported input.

/// A cause and, where it is known, a place. The command line turns the offset into a line and a column.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    /// Byte offset into the input text. Bitcode has none.
    pub offset: Option<u32>,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), offset: None }
    }

    #[cold]
    pub fn at(offset: impl Into<Option<u32>>, message: impl Into<String>) -> Self {
        Self { message: message.into(), offset: offset.into() }
    }

    /// Gives the error a place if it has none yet.
    pub fn or_at(mut self, offset: Option<u32>) -> Self {
        self.offset = self.offset.or(offset);
        self
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
