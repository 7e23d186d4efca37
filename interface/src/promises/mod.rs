//! Finds what a release had and the present interface lacks.
//!
//! Each file of a record is reduced to its promises: what users can depend on, without wording, order or private names.
//! Every promise of the release must still be made. Additions pass.

mod commands;
mod header;
mod schema;
#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, fs, path::Path};

use regex_lite::Regex;

use crate::Result;

type Promises = BTreeSet<String>;

/// Both are folders that `interface/describe` wrote.
pub fn compare(released: &Path, present: &Path) -> Result<()> {
    let mut lost = BTreeSet::new();
    for file in fs::read_dir(released)? {
        let name = file?.file_name().to_string_lossy().into_owned();
        let read = |folder: &Path| {
            fs::read_to_string(folder.join(&name)).map_err(|error| format!("{name} in {}: {error}", folder.display()))
        };
        for loss in losses(&name, &read(released)?, &read(present)?)? {
            lost.insert(format!("\n  {name}: {loss}"));
        }
    }
    if lost.is_empty() {
        return Ok(());
    }
    Err(format!("{} promises this, and it is gone or changed:{}", released.display(), String::from_iter(lost)).into())
}

/// What the file with this name promised, and does not promise at present.
fn losses(name: &str, released: &str, present: &str) -> Result<Vec<String>> {
    let promises = match name {
        "schema.json" => return Ok(schema::losses(&serde_json::from_str(released)?, &serde_json::from_str(present)?)),
        "commands.txt" => commands::promises,
        "portent.h" => header::promises,
        _ if name.starts_with("portent-") => rust_items,
        _ => lines,
    };
    let promised = promises(released)?;
    if promised.is_empty() {
        return Err(format!("no promise was found in the release's {name}").into());
    }
    Ok(promised.difference(&promises(present)?).cloned().collect())
}

fn lines(text: &str) -> Result<Promises> {
    Ok(text.lines().map(str::to_owned).collect())
}

/// A caller never names a parameter. A function that becomes `const` can do all that it did.
fn rust_items(text: &str) -> Result<Promises> {
    let parameter_name = Regex::new(r"(\(|, )(mut )?[a-z_][a-z0-9_]*: ")?;
    let mut promises = Promises::new();
    for line in text.lines() {
        let item = parameter_name.replace_all(line, "$1").into_owned();
        promises.insert(item.replacen("pub const fn ", "pub fn ", 1));
        promises.insert(item);
    }
    Ok(promises)
}
