//! A kernel's arguments as the command line spells them. A file's name comes last, so it may hold a colon.

use super::npy::Header;
use lemmac_sim::Argument;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, Round, Status};
use std::path::PathBuf;

#[derive(Clone)]
pub enum Given {
    Ready(Argument),
    ValueFile(PathBuf),
    Array { input: PathBuf, output: Option<PathBuf> },
    Zeros { header: Header, size: usize, output: PathBuf },
}

const FORMS: &str =
    "write in:FILE.npy, out:TYPE:SHAPE:FILE.npy, inout:FILE.npy, TYPE:VALUE, value:FILE.npy, lds:BYTES or null";

/// NumPy's letter for the type, and its size in bytes.
fn element(name: &str) -> Result<(char, usize), String> {
    Ok(match name {
        "bool" => ('b', 1),
        "i8" => ('i', 1),
        "i16" => ('i', 2),
        "i32" => ('i', 4),
        "i64" => ('i', 8),
        "u8" => ('u', 1),
        "u16" => ('u', 2),
        "u32" => ('u', 4),
        "u64" => ('u', 8),
        "f16" => ('f', 2),
        "f32" => ('f', 4),
        "f64" => ('f', 8),
        "bf16" => return Err("a .npy file cannot hold bf16; use u16".into()),
        _ => return Err(format!("'{name}' is none of bool, i8 to i64, u8 to u64, f16, f32 and f64; {FORMS}")),
    })
}

pub fn parse(text: &str) -> Result<Given, String> {
    if text == "null" {
        return Ok(Given::Ready(Argument::Value(vec![0; 8])));
    }
    let (form, rest) = text.split_once(':').filter(|(_, rest)| !rest.is_empty()).ok_or(FORMS)?;
    Ok(match form {
        "in" => Given::Array { input: rest.into(), output: None },
        "inout" => match rest.split_once(".npy:") {
            Some((stem, output)) => Given::Array { input: format!("{stem}.npy").into(), output: Some(output.into()) },
            None => Given::Array { input: rest.into(), output: Some(rest.into()) },
        },
        "out" => zeros(rest)?,
        "value" => Given::ValueFile(rest.into()),
        "lds" => Given::Ready(Argument::Local(rest.parse().map_err(|_| format!("'{rest}' is not a number of bytes"))?)),
        _ => {
            let lanes: Result<Vec<_>, _> = rest.split(',').map(|number| literal(form, number)).collect();
            Given::Ready(Argument::Value(lanes?.concat()))
        }
    })
}

fn zeros(text: &str) -> Result<Given, String> {
    let [name, shape, output] = text.splitn(3, ':').collect::<Vec<_>>()[..] else {
        return Err("write out:TYPE:SHAPE:FILE.npy, such as out:f32:64x64:c.npy".into());
    };
    let (letter, element_size) = element(name)?;
    let lengths: Result<_, _> = shape.split('x').map(str::parse).collect();
    let shape = lengths.map_err(|_| format!("'{shape}' is not a shape, such as 256 or 16x16"))?;
    let header = Header { letter, element_size, shape };
    Ok(Given::Zeros { size: header.size()?, header, output: output.into() })
}

fn literal(name: &str, text: &str) -> Result<Vec<u8>, String> {
    let (letter, size) = if name == "bf16" { ('f', 2) } else { element(name)? };
    let bits = match (name, text) {
        ("bool", "false" | "0") => Some(0),
        ("bool", "true" | "1") => Some(1),
        ("bool", _) => None,
        ("f16", _) => float::<Half>(text),
        ("bf16", _) => float::<BFloat>(text),
        ("f32", _) => float::<Single>(text),
        ("f64", _) => float::<Double>(text),
        _ => integer(text, letter == 'i', 8 * size),
    };
    Ok(bits.ok_or_else(|| format!("'{text}' is not a value of {name}"))?.to_le_bytes()[..size].into())
}

fn float<F: Float>(text: &str) -> Option<u128> {
    // Rust's own syntax decides what is a number.
    match text.parse::<f64>().ok()? {
        special if !text.contains(|digit: char| digit.is_ascii_digit()) => Some(
            if special.is_nan() {
                F::NAN
            } else if special > 0.0 {
                F::INFINITY
            } else {
                -F::INFINITY
            }
            .to_bits(),
        ),
        _ => {
            let rounded = F::from_str_r(text, Round::NearestTiesToEven).ok()?;
            (!rounded.status.contains(Status::OVERFLOW)).then(|| rounded.value.to_bits())
        }
    }
}

/// Hexadecimal gives the bits, whatever the sign of the type.
fn integer(text: &str, is_signed: bool, width: usize) -> Option<u128> {
    let (number, lowest) = match text.strip_prefix("0x") {
        Some(digits) => (i128::from_str_radix(digits, 16).ok()?, 0),
        None => (text.parse().ok()?, if is_signed { -1 << (width - 1) } else { 0 }),
    };
    (lowest..lowest + (1 << width)).contains(&number).then_some(number as u128)
}
