//! The header and the C# declarations are generated, and committed.

use std::{env, ffi::CString, fs, path::Path};

use crate::csharp;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const NOTICE: &str = "// Generated. After a change to the library, run `PORTENT_BLESS=1 cargo test -p portent-c`.\n";

#[test]
fn the_header_is_up_to_date() {
    let contract = include_str!("../../src/contract.md").replace("**", "");
    let contract: String = contract.lines().map(|line| format!("// {line}").trim_end().to_owned() + "\n").collect();
    // PORTENT_OK and PORTENT_EVENT_CUE read better than the names that their types would give them.
    let declarations = declarations().replace("PORTENT_RESULT_", "PORTENT_").replace("_KIND_", "_");
    expect_file("include/portent.h", &format!("{NOTICE}//\n{contract}\n{declarations}"));
}

#[test]
fn the_csharp_declarations_are_up_to_date() {
    expect_file("../unity/Runtime/Native.g.cs", &format!("{NOTICE}{}", csharp::translate(&declarations())));
}

#[test]
fn the_library_knows_the_size_of_every_struct_in_the_header() {
    let size_of = |name: &str| unsafe { portent_c::internal::portent_size_of(CString::new(name).unwrap().as_ptr()) };
    let header = declarations();
    let structs = header.lines().filter_map(|it| it.strip_prefix("typedef struct "));
    let sizes: Vec<_> = structs.map(|name| (name, size_of(name.trim_end_matches(" {")))).collect();
    assert!(!sizes.is_empty() && sizes.iter().all(|entry| entry.1 > 0), "{sizes:?}");
    assert_eq!([size_of("PortentClient"), size_of("PortentVec3"), size_of("PortentNothing")], [512, 12, 0]);
}

#[test]
fn the_excerpts_in_the_manual_are_from_the_tested_programs() {
    let manual = include_str!("../../../../docs/clients.md");
    let unindented = |text: &str| text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    for (fence, program) in [("```c\n", "examples/vault.c"), ("```csharp\n", "../unity/Samples~/Vault/Vault.cs")] {
        let source = unindented(&fs::read_to_string(Path::new(ROOT).join(program)).unwrap());
        let excerpts: Vec<_> = manual.split(fence).skip(1).filter_map(|rest| rest.split("```").next()).collect();
        assert!(!excerpts.is_empty(), "the manual shows nothing of {program}");
        for piece in excerpts.iter().flat_map(|excerpt| excerpt.split("// ...")) {
            assert!(source.contains(unindented(piece).trim()), "{program} does not have:\n{piece}");
        }
    }
}

fn declarations() -> String {
    let config = cbindgen::Config::from_file(Path::new(ROOT).join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(Path::new(ROOT).join("src/lib.rs"));
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    // cbindgen puts the prefix of types on constants too.
    String::from_utf8(header).unwrap().replace("PortentPORTENT_", "PORTENT_")
}

fn expect_file(path: &str, expected: &str) {
    let file = Path::new(ROOT).join(path);
    if env::var_os("PORTENT_BLESS").is_some() {
        fs::write(&file, expected).unwrap();
    }
    let found = fs::read_to_string(file).unwrap().replace("\r\n", "\n");
    assert!(found == expected, "{path} is out of date: run `PORTENT_BLESS=1 cargo test -p portent-c`");
}
