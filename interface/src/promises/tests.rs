//! Each test edits a file of the first release's record, and compares the result with the original.

use std::{fs, path::Path};

use serde_json::{Value, json};

fn released(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("released/0.1.0").join(name)).unwrap()
}

/// What is lost when the first `from` becomes `to`.
#[track_caller]
fn after_replacing(name: &str, from: &str, to: &str) -> String {
    let text = released(name);
    assert!(text.contains(from), "{name} has no {from:?}");
    super::losses(name, &text, &text.replacen(from, to, 1)).unwrap().join("\n")
}

fn after_editing_the_schema(edit: impl FnOnce(&mut Value)) -> String {
    let text = released("schema.json");
    let mut schema: Value = serde_json::from_str(&text).unwrap();
    edit(&mut schema["definitions"]);
    super::losses("schema.json", &text, &schema.to_string()).unwrap().join("\n")
}

#[test]
fn a_removal_or_a_change_is_a_loss() {
    for (name, from, to, expected) in [
        ("portent-client.txt", "Client::activate(", "Client::start(", "Client::activate("),
        ("portent-client.txt", "ability: portent_sim::AbilityId)", "ability: u32)", "AbilityId"),
        ("portent-client.txt", "impl core::marker::Send for portent_client::Client\n", "", "Send"),
        ("portent.h", "portent_version(void)", "portent_version(int form)", "portent_version(void)"),
        ("portent.h", "curve, float x", "curve, double x", "portent_curve_value"),
        ("portent.h", "PORTENT_STATE_CLOSED,", "PORTENT_STATE_NEW, PORTENT_STATE_CLOSED,", "PORTENT_STATE_CLOSED = 3"),
        ("portent.h", "PORTENT_BUSY = -4", "PORTENT_BUSY = -9", "PORTENT_BUSY = -4"),
        ("portent.h", "uint64_t pending_keys;", "uint64_t new; uint64_t pending_keys;", "pending_keys"),
        ("portent.h", "float z;", "float z; float w;", "PortentVec3 has 3 fields"),
        ("portent.h", "#define PORTENT_ME", "#define PORTENT_SELF", "PORTENT_ME"),
        ("portent.h", "typedef uint32_t PortentTagId", "typedef uint64_t PortentTagId", "PortentTagId"),
        ("commands.txt", "      --strict ", "      --severe ", "portent check --strict"),
        ("commands.txt", "      --strict ", "      --strict <LEVEL> ", "--strict may be given alone"),
        ("commands.txt", "  -V, --version", "      --version", "--version is also -V"),
        ("commands.txt", "[env: PORTENT_GRACE=]", "", "--grace is read from PORTENT_GRACE"),
        ("commands.txt", "values: text, json]", "values: text]", "--log-format may be json"),
        ("commands.txt", "  <PATH>...  ", "  <PATH>  ", "portent test takes any number"),
        ("commands.txt", "$ portent schema", "$ portent shape", "portent schema"),
        ("csharp.txt", "Client.Update(", "Client.Tick(", "Client.Update("),
        ("admin.txt", "portent_rooms gauge", "portent_rooms counter", "portent_rooms gauge"),
        ("admin.txt", "/readyz", "/ready", "/readyz"),
        ("json.txt", ".passed boolean", ".passed string", ".passed boolean"),
        ("reasons.txt", "rate_limit\n", "", "rate_limit"),
    ] {
        let lost = after_replacing(name, from, to);
        assert!(lost.contains(expected), "{name}, from {from:?} to {to:?}: {lost:?}");
    }
}

#[test]
fn an_addition_or_a_rewording_is_no_loss() {
    for (name, from, to) in [
        ("portent-client.txt", "\n", "\npub fn portent_client::new()\n"),
        ("portent-client.txt", "ability: portent_sim::AbilityId)", "id: portent_sim::AbilityId)"),
        (
            "portent-client.txt",
            "pub fn portent_client::Client::builder",
            "pub const fn portent_client::Client::builder",
        ),
        ("portent.h", "PortentCurveId curve, float x", "PortentCurveId id,\n    float level"),
        ("portent.h", "PORTENT_STATE_CLOSED,", "PORTENT_STATE_CLOSED, PORTENT_STATE_NEW,"),
        ("portent.h", "uint64_t pending_keys;", "uint64_t pending_keys; uint64_t new;"),
        ("portent.h", "// The library's version", "// Which (of many); the version"),
        ("commands.txt", "      --strict  Exit with 1", "      --new <N>  New\n  -s, --strict\n          Fail"),
        ("commands.txt", "--game <PATH>", "--game <FOLDER>"),
        ("commands.txt", "[possible values: text, json]", "Possible values:\n- text: Plain\n- json: Not\n- xml"),
        ("schema.json", "The game's name.", "What it is called."),
        ("json.txt", "\n", "\nnew: .key string\n"),
    ] {
        assert_eq!(after_replacing(name, from, to), "", "{name}, from {from:?} to {to:?}");
    }
}

#[test]
fn a_schema_may_not_accept_less() {
    type Edit = fn(&mut Value);
    let edits: [(Edit, &str); 7] = [
        (
            |it| drop(it["Effect"]["properties"].as_object_mut().unwrap().remove("chance")),
            "`chance`, as at `.effects.*`",
        ),
        (|it| drop(it["ActionTable"]["anyOf"].as_array_mut().unwrap().pop()), r#"needs only ["ext"]"#),
        (|it| it["Curve"]["required"] = json!(["keys", "between"]), r#"needs only ["keys"]"#),
        (|it| it["Curve"]["properties"]["between"]["enum"] = json!(["linear", "step"]), r#"the choice "cubic""#),
        (|it| it["Game"]["properties"]["tick_rate"]["maximum"] = json!(64), "maximum"),
        (|it| it["Game"]["properties"]["name"]["pattern"] = json!("^a"), "pattern"),
        (|it| it["Ability"]["properties"]["cost"]["additionalProperties"] = json!(false), ".abilities.*.cost.*"),
    ];
    for (edit, expected) in edits {
        let lost = after_editing_the_schema(edit);
        assert!(lost.contains(expected), "expected {expected:?} in {lost:?}");
    }
}

#[test]
fn a_schema_may_accept_more_and_rename_its_definitions() {
    let lost = after_editing_the_schema(|it| {
        it["Game"]["properties"]["tick_rate"] = json!({ "anyOf": [{ "type": "string" }, { "type": "number" }] });
        it["Curve"]["properties"]["new"] = json!({ "type": "string" });
        it["Curve"]["required"] = json!([]);
        it["ActionTable"]["anyOf"].as_array_mut().unwrap().reverse();
    });
    assert_eq!(lost, "");
    let text = released("schema.json");
    assert_eq!(super::losses("schema.json", &text, &text.replace("ActionTable", "Renamed")).unwrap(), [""; 0]);
}
