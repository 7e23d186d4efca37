//! Nothing that the SDK can tell a game is left out of C by accident.
//!
//! The SDK's enums are `non_exhaustive`, so each match on one needs a `_` arm, which would swallow a new variant. These
//! tests read the source of both sides instead: every variant and every named field must stand in a pattern. One that C
//! has no use for is still named there, with the reason.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use syn::{Attribute, Fields, Item, Member, Pat, Visibility, visit::Visit};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// No pattern need name the variants of these. C has a fault only as text. A macro defines `Reason`, so `src/reason.rs`
/// tests it by its close codes.
const EXEMPT: [&str; 2] = ["Fault", "Reason"];

#[test]
fn every_event_and_all_that_is_in_it_is_flattened() {
    assert_all_named("Event", "src/event/flatten.rs");
}

#[test]
fn every_status_has_a_state() {
    assert_all_named("Status", "src/client.rs");
}

#[test]
fn every_error_of_input_has_a_result() {
    assert_all_named("InputError", "src/result.rs");
}

/// Requires patterns in `file` to name all of the SDK's type `root`, and of the `non_exhaustive` types within it.
#[track_caller]
fn assert_all_named(root: &str, file: &str) {
    let mut types = BTreeMap::new();
    collect_types(&Path::new(ROOT).join("../../sim/src"), &mut types);
    // The SDK exports the simulation's `Event` under this name, and has an `Event` of its own.
    let world_event = types.remove("Event").unwrap();
    types.insert("WorldEvent".to_owned(), world_event);
    collect_types(&Path::new(ROOT).join("../src"), &mut types);
    assert!(types.contains_key(root), "the SDK has no `{root}`");

    let mut patterns = Patterns::default();
    patterns.visit_file(&parse(&Path::new(ROOT).join(file)));
    let mut missing = Vec::new();
    let mut pending = vec![root.to_owned()];
    while let Some(name) = pending.pop() {
        for (path, fields) in types.remove(&name).filter(|_| !EXEMPT.contains(&name.as_str())).unwrap_or_default() {
            let path = format!("{name}{path}");
            // The fields of a variant have no visibility of their own.
            let public = fields.iter().filter(|field| !matches!(field.vis, Visibility::Restricted(_)));
            let field_names = public.filter_map(|field| Some(format!("{path}.{}", field.ident.as_ref()?)));
            missing.extend(field_names.chain([path.clone()]).filter(|wanted| !patterns.0.contains(wanted)));
            TypeNames(&mut pending).visit_fields(&fields);
        }
    }
    assert!(missing.is_empty(), "no pattern in {file} names {missing:#?}");
}

/// Each variant of an enum as `::Name` with its fields, or the fields of a struct under an empty name.
type Variants = Vec<(String, Fields)>;

fn collect_types(path: &Path, types: &mut BTreeMap<String, Variants>) {
    let may_grow = |attributes: &[Attribute]| attributes.iter().any(|it| it.path().is_ident("non_exhaustive"));
    if path.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            collect_types(&entry.unwrap().path(), types);
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        for item in parse(path).items {
            match item {
                Item::Enum(item) if may_grow(&item.attrs) => {
                    let variants = item.variants.into_iter().map(|it| (format!("::{}", it.ident), it.fields));
                    types.insert(item.ident.to_string(), variants.collect());
                }
                Item::Struct(item) if may_grow(&item.attrs) => {
                    types.insert(item.ident.to_string(), vec![(String::new(), item.fields)]);
                }
                _ => {}
            }
        }
    }
}

fn parse(path: &Path) -> syn::File {
    syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap()
}

/// What the patterns of a file name from `sdk::`, as `Event::Joined` and `Event::Joined.entity`.
#[derive(Default)]
struct Patterns(BTreeSet<String>);

impl Visit<'_> for Patterns {
    fn visit_pat(&mut self, pattern: &Pat) {
        syn::visit::visit_pat(self, pattern);
        let (path, fields) = match pattern {
            Pat::Path(unit) => (&unit.path, Vec::new()),
            Pat::TupleStruct(tuple) => (&tuple.path, Vec::new()),
            Pat::Struct(named) => (&named.path, named.fields.iter().collect()),
            _ => return,
        };
        let segments: Vec<String> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        let path = segments.join("::");
        let Some(path) = path.strip_prefix("sdk::") else { return };
        self.0.insert(path.to_owned());
        for field in fields {
            if let Member::Named(field) = &field.member {
                self.0.insert(format!("{path}.{field}"));
            }
        }
    }
}

/// Gathers the names in some types, as `Option` and `Key` in `Option<Key>`.
struct TypeNames<'a>(&'a mut Vec<String>);

impl Visit<'_> for TypeNames<'_> {
    fn visit_path_segment(&mut self, segment: &syn::PathSegment) {
        self.0.push(segment.ident.to_string());
        syn::visit::visit_path_segment(self, segment);
    }
}
