//! Facts that parcc cannot prove and that a user may accept.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

/// A named fact on which an `assumed` patch rests.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Assumption {
    FloatReorder,
    ErrorOrder,
    Observed,
    ReadAhead,
}

impl Assumption {
    /// The unproven fact, as the patch's comment and the report state it.
    pub fn statement(self) -> &'static str {
        match self {
            Self::FloatReorder => "floating-point results may be combined in any order",
            Self::ErrorOrder => {
                "of the iterations that fail, any may be the one that ends the program"
            }
            Self::ReadAhead => "input may be read early, as it does not depend on the output",
            Self::Observed => "no input brings a conflict that the traced runs did not have",
        }
    }
}
