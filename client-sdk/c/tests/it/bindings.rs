//! The header and the C# declarations are generated, and committed.

use std::{collections::BTreeSet, env, ffi::CString, fs, path::Path};

use portent_c_generator::{csharp, header};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_header_is_up_to_date() {
    expect_file("include/portent.h", &header(Path::new(ROOT)).unwrap());
}

#[test]
fn the_csharp_declarations_are_up_to_date() {
    expect_file("../unity/Runtime/Native.g.cs", &csharp(Path::new(ROOT)).unwrap());
}

#[test]
fn the_csharp_package_wraps_every_function() {
    let mut wrapper = String::new();
    for entry in fs::read_dir(Path::new(ROOT).join("../unity/Runtime")).unwrap() {
        let path = entry.unwrap().path();
        if !path.ends_with("Native.g.cs") {
            wrapper += &fs::read_to_string(path).unwrap();
        }
    }
    let functions = |text: &str| -> BTreeSet<String> {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.filter(|word| word.starts_with("portent_")).map(str::to_owned).collect()
    };
    let declared = functions(&csharp(Path::new(ROOT)).unwrap());
    let unwrapped: Vec<String> = declared.difference(&functions(&wrapper)).cloned().collect();
    // Only the package's own tests call this one.
    assert_eq!(unwrapped, ["portent_size_of"]);
}

#[test]
fn the_library_knows_the_size_of_every_struct_in_the_header() {
    let size_of = |name: &str| unsafe { portent_c::internal::portent_size_of(CString::new(name).unwrap().as_ptr()) };
    let header = header(Path::new(ROOT)).unwrap();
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

fn expect_file(path: &str, expected: &str) {
    let file = Path::new(ROOT).join(path);
    if env::var_os("PORTENT_BLESS").is_some() {
        fs::write(&file, expected).unwrap();
    }
    let found = fs::read_to_string(file).unwrap().replace("\r\n", "\n");
    assert!(found == expected, "{path} is out of date: run `PORTENT_BLESS=1 cargo test -p portent-c`");
}
