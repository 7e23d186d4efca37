//! Generates the C header from `portent-c`'s source, and the C# declarations from that header.
//!
//! Both are committed. A test of `portent-c` compares them with what this gives, or writes them if `PORTENT_BLESS` is set.

mod csharp;

use std::{error::Error, fs, path::Path};

const NOTICE: &str = "// Generated. After a change to the library, run `PORTENT_BLESS=1 cargo test -p portent-c`.\n";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The text of `include/portent.h`. `library` is the folder of `portent-c`.
pub fn header(library: &Path) -> Result<String> {
    let contract = fs::read_to_string(library.join("src/contract.md"))?.replace("**", "");
    let contract: String = contract.lines().map(|line| format!("// {line}").trim_end().to_owned() + "\n").collect();
    // PORTENT_OK and PORTENT_EVENT_CUE read better than the names that their types would give them.
    let declarations = declarations(library)?.replace("PORTENT_RESULT_", "PORTENT_").replace("_KIND_", "_");
    Ok(format!("{NOTICE}//\n{contract}\n{declarations}"))
}

/// The text of `Native.g.cs`. It fails on any part of the header that it cannot translate.
pub fn csharp(library: &Path) -> Result<String> {
    Ok(format!("{NOTICE}{}", csharp::translate(&declarations(library)?)?))
}

fn declarations(library: &Path) -> Result<String> {
    let config = cbindgen::Config::from_file(library.join("cbindgen.toml"))?;
    let builder = cbindgen::Builder::new().with_config(config).with_src(library.join("src/lib.rs"));
    let mut header = Vec::new();
    builder.generate()?.write(&mut header);
    // cbindgen puts the prefix of types on constants too.
    Ok(String::from_utf8(header)?.replace("PortentPORTENT_", "PORTENT_"))
}
