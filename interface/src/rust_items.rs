//! Prints the public items of a crate, one on each line, from rustdoc's JSON.

use std::{collections::HashSet, path::Path};

use public_api::Builder;

use crate::Result;

/// The compiler's own business, or promised to nobody.
const UNRECORDED_TRAITS: [&str; 5] = ["Freeze", "StructuralPartialEq", "Unpin", "UnwindSafe", "Internal"];

pub fn print(json: &Path) -> Result<()> {
    let api = Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    let lines: Vec<_> = api.items().map(|item| (item, item.to_string())).collect();

    // That a type has a trait says which of its methods it has.
    let trait_impls: HashSet<_> = lines.iter().filter(|it| trait_impl(&it.1).is_some()).map(|it| it.0.id()).collect();
    for (item, line) in &lines {
        let implied = item.parent_id().is_some_and(|parent| trait_impls.contains(&parent));
        if !implied && trait_impl(line).is_none_or(is_promised) {
            println!("{line}");
        }
    }
    Ok(())
}

/// The trait and the type.
fn trait_impl(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix("impl")?.split_once(" for ")
}

fn is_promised((name, subject): (&str, &str)) -> bool {
    // Public types are named from their crate's root.
    let private = subject.starts_with("portent_") && subject.matches("::").count() > 1;
    !private && !UNRECORDED_TRAITS.iter().any(|part| name.contains(part))
}
