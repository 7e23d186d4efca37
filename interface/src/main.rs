//! The parts of `interface/describe` and `interface/check` that a shell cannot do.

mod json_keys;
mod promises;
mod rust_items;

use std::{env, error::Error, path::Path, process::ExitCode};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: portent-interface rust-items RUSTDOC_JSON | json-keys WORKSPACE | compare RELEASED PRESENT";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let outcome = match arguments[..] {
        ["rust-items", json] => rust_items::print(Path::new(json)),
        ["json-keys", workspace] => json_keys::print(Path::new(workspace)),
        ["compare", released, present] => promises::compare(Path::new(released), Path::new(present)),
        _ => Err(USAGE.into()),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
