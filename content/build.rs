//! Lists the arena's files, so that the library embeds whichever are there.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=arena");
    let mut files = Vec::new();
    for entry in fs::read_dir("arena").into_iter().flatten() {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".toml") && !name.starts_with('.') {
            let path = format!("arena/{name}");
            files.push(format!("({path:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?})))"));
        }
    }
    files.sort();
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("arena.rs"), format!("&[{}]", files.join(",\n")))
}
