//! The code that looks at a loop's iterations before it starts: at their ranges and their error checks.

use crate::Site;
use crate::clauses::fresh_name;
use crate::layout::Layout;
use crate::spelling::{Spelled, Speller};
use itertools::Itertools;
use parcc_model::remedy::Claim;

/// For each claim: how many there are, and the arguments that describe one.
pub struct Inspection(Vec<(String, String)>);

impl Inspection {
    pub fn spell(claims: &[Claim], speller: &mut Speller) -> Spelled<Self> {
        let spell = |claim: &Claim| {
            let (count, (start, bounds)) =
                (speller.count(&claim.count)?, speller.range(&claim.range)?);
            Ok((count, format!("{start}, {bounds}, {}", u8::from(claim.is_write))))
        };
        Ok(Self(claims.iter().map(spell).try_collect()?))
    }

    /// What is tested, for the report.
    pub fn summary(&self) -> String {
        format!(
            "no overlap among {}",
            self.0
                .iter()
                .map(|claim| format!("({})", claim.1.rsplit_once(',').map_or("", |it| it.0)))
                .join(", ")
        )
    }

    /// Clears a flag if some ranges overlap.
    pub fn write(&self, site: &Site, flag: &str, layout: &mut Layout) {
        let (claims, index) = (fresh_name(site, "claims"), index_name(site));
        layout.open(&format!("if ({flag}) {{"));
        let most = self
            .0
            .iter()
            .map(|claim| format!("PARCC_MAX((PARCC_WIDE)({}), 0)", claim.0))
            .join(" + ");
        layout.line(format!("struct parcc_claims {claims} = parcc_open_claims({most});"));
        layout.line(format!("PARCC_WIDE {index};"));
        for (count, arguments) in &self.0 {
            layout.open(&format!("for ({index} = 0; {index} < {count}; {index}++)"));
            layout.line(format!("PARCC_CLAIM({claims}, {arguments});"));
            layout.leave();
        }
        layout.line(format!("{flag} = parcc_are_apart({claims});"));
        layout.close("}");
    }
}

/// Clears a flag if some iteration would meet one of the conditions.
pub fn write_checks(site: &Site, conditions: &[&[u8]], flag: &str, layout: &mut Layout) {
    if conditions.is_empty() {
        return;
    }
    layout.open(&format!("if ({flag}) {{"));
    layout.statement(
        site.text[site.syntax.bytes.start..site.syntax.body.bytes.start].trim_ascii_end(),
    );
    layout.deepen();
    let any = if let [only] = conditions {
        only.to_vec()
    } else {
        [b"(", &conditions.join(&b") || ("[..])[..], b")"].concat()
    };
    layout.line([b"if (", &any[..], b") { ", flag.as_bytes(), b" = 0; break; }"].concat());
    layout.leave();
    layout.close("}");
}

pub fn index_name(site: &Site) -> String {
    fresh_name(site, "nth")
}
