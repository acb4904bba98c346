//! What was shown of a rule.

use std::fmt::{Display, Formatter};

/// How far a proof reaches, from the furthest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Extent {
    AllWidths,
    NamedTypes,
    UsualWidths,
    /// Its conditions hold at none of the usual widths.
    OtherWidths,
    /// Its root has `reassoc` or `arcp`, and its two sides may round differently.
    Reals,
}

impl Extent {
    pub(super) const ALL: [Self; 5] =
        [Self::AllWidths, Self::NamedTypes, Self::UsualWidths, Self::OtherWidths, Self::Reals];

    pub fn name(self) -> &'static str {
        ["all-widths", "named-types", "usual-widths", "other-widths", "reals"][self as usize]
    }
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Verdict {
    Proved(Extent),
    /// The types at which every member was proved, and the members and types that timed out.
    Bounded {
        proved: Vec<String>,
        timed_out: Vec<String>,
    },
    /// With a counterexample.
    Refuted(String),
    /// With the reason.
    Unknown(String),
    /// Nothing satisfies the conditions of the member that it names.
    NeverFires(String),
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Proved(_) => "proved",
            Self::Bounded { .. } => "bounded",
            Self::Refuted(_) => "refuted",
            Self::Unknown(_) => "unknown",
            Self::NeverFires(_) => "error",
        }
    }
}

impl Display for Verdict {
    fn fmt(&self, out: &mut Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Proved(Extent::AllWidths) => write!(out, "proved for all widths at once"),
            Self::Proved(Extent::NamedTypes) => write!(out, "proved for each type that it names"),
            Self::Proved(Extent::UsualWidths) => write!(out, "proved at widths 1 to 8, 16, 32 and 64"),
            Self::Proved(Extent::OtherWidths) => write!(out, "proved at widths 1 to 128"),
            Self::Proved(Extent::Reals) => write!(out, "proved over the real numbers"),
            Self::Bounded { proved, timed_out } if proved.is_empty() => {
                write!(out, "bounded: timed out at {}; proved for its other members", timed_out.join(", "))
            }
            Self::Bounded { proved, timed_out } => {
                write!(out, "bounded: timed out at {}; proved at {}", timed_out.join(", "), proved.join(", "))
            }
            Self::Refuted(text) | Self::Unknown(text) | Self::NeverFires(text) => {
                write!(out, "{}: {text}", self.name())
            }
        }
    }
}
