//! Translates cbindgen's header to C#, so that no layout, number or signature is typed twice.

/// Structs that the wrapper keeps to itself.
const INTERNAL: [&str; 2] = ["Options", "Bytes"];
/// Structs that the game fills in.
const WRITABLE: [&str; 3] = ["Options", "LinkConditions", "Vec3"];

pub fn translate(header: &str) -> String {
    let (mut types, mut functions) = (Vec::new(), Vec::new());
    for item in header.split("\n\n") {
        let lines: Vec<_> = item.lines().map(str::trim).filter(|line| !is_switch(line)).collect();
        let (doc, code) = lines.split_at(lines.iter().take_while(|line| line.starts_with("//")).count());
        let words: Vec<_> = code.first().map_or(Vec::new(), |line| line.trim_end_matches(';').split(' ').collect());
        match words[..] {
            ["#define", name, value] => functions.push(format!("internal const uint {name} = {value};\n")),
            ["typedef", "uint32_t", name] if name.ends_with("Id") => types.push(summary(doc) + &id(type_name(name))),
            ["typedef", "struct", "PortentClient", _] => {}
            ["typedef", "struct", name, _] => types.push(summary(doc) + &structure(type_name(name), body(code))),
            ["enum", name, ..] => types.push(summary(doc) + &enumeration(name, body(code))),
            _ if code.last().is_some_and(|line| line.ends_with(");")) => functions.push(function(&code.join(" "))),
            _ => {}
        }
    }
    types.push(format!("internal static unsafe partial class Native\n{{\n{}}}\n", indent(&functions.join("\n"))));
    let usings = "using System;\nusing System.Runtime.InteropServices;";
    format!("\n{usings}\n\nnamespace Portent\n{{\n{}}}\n", indent(&types.join("\n")))
}

fn is_switch(line: &str) -> bool {
    ["#if", "#else", "#endif"].iter().any(|directive| line.starts_with(directive))
}

fn id(name: &str) -> String {
    format!(
        "[StructLayout(LayoutKind.Sequential)]
public struct {name} : IEquatable<{name}>
{{
    /// <summary>Its number, counted from 1. The default, 0, is none.</summary>
    public readonly uint Value;
    /// <summary>The id with this number.</summary>
    public {name}(uint value) {{ Value = value; }}
    /// <inheritdoc/>
    public bool Equals({name} other) => Value == other.Value;
    /// <inheritdoc/>
    public override bool Equals(object other) => other is {name} && Equals(({name})other);
    /// <inheritdoc/>
    public override int GetHashCode() => (int)Value;
    /// <inheritdoc/>
    public override string ToString() => Value.ToString();
    /// <summary>Whether they are the same.</summary>
    public static bool operator ==({name} a, {name} b) => a.Value == b.Value;
    /// <summary>Whether they differ.</summary>
    public static bool operator !=({name} a, {name} b) => a.Value != b.Value;
}}
"
    )
}

fn structure(name: &str, members: Vec<(String, &str)>) -> String {
    let access = if INTERNAL.contains(&name) { "internal" } else { "public" };
    let readonly = if WRITABLE.contains(&name) { "" } else { "readonly " };
    let field = |(doc, declaration): (String, &str)| match variable(declaration) {
        (_, "size") => format!(
            "internal uint Size;\n\
             internal static unsafe {name} Sized => new {name} {{ Size = (uint)sizeof({name}) }};\n"
        ),
        ("PortentBool", field) if access == "public" => {
            format!("private readonly uint {field};\n{doc}public bool {} => {field} != 0;\n", pascal(field))
        }
        (kind, field) if kind.ends_with('*') => format!("{doc}public {readonly}unsafe byte* {};\n", pascal(field)),
        (kind, field) => format!("{doc}public {readonly}{} {};\n", type_name(kind), pascal(field)),
    };
    let fields = indent(&members.into_iter().map(field).collect::<String>());
    format!("[StructLayout(LayoutKind.Sequential)]\n{access} partial struct {name}\n{{\n{fields}}}\n")
}

fn enumeration(name: &str, members: Vec<(String, &str)>) -> String {
    let prefix = name.len() + name.matches(char::is_uppercase).count();
    let variant = |(doc, line): (String, &str)| format!("{doc}{},\n", pascal(&line[prefix..]));
    let variants = indent(&members.into_iter().map(variant).collect::<String>());
    format!("public enum {}\n{{\n{variants}}}\n", type_name(name))
}

fn function(declaration: &str) -> String {
    let (head, parameters) = declaration.trim_end_matches(");").split_once('(').unwrap();
    let parameter = |declaration| match variable(declaration) {
        ("PortentClient *", name) => format!("ClientHandle {name}"),
        ("char **", _) => "ref byte* output".to_owned(),
        ("char *" | "uint8_t *", name) => format!("byte* {name}"),
        (kind, name) => match kind.strip_suffix(" *") {
            Some(kind) => format!("ref {} {}", type_name(kind), if name == "out" { "output" } else { name }),
            None => format!("{} {name}", type_name(kind)),
        },
    };
    let parameters: Vec<_> = parameters.split(", ").filter(|&it| it != "void").map(parameter).collect();
    let (result, name) = variable(head);
    let import = "[DllImport(Library, CallingConvention = CallingConvention.Cdecl)]";
    format!("{import}\ninternal static extern {} {name}({});\n", type_name(result), parameters.join(", "))
}

/// The members between the braces, each with its summary.
fn body<'a>(code: &[&'a str]) -> Vec<(String, &'a str)> {
    let start = code.iter().position(|line| line.ends_with('{')).unwrap() + 1;
    let end = code.iter().position(|line| line.starts_with('}')).unwrap();
    let members = code[start..end].split_inclusive(|line| !line.starts_with("//")).filter_map(<[_]>::split_last);
    members.map(|(line, doc)| (summary(doc), line.trim_end_matches([',', ';']))).collect()
}

/// The type and the name in a declaration.
fn variable(declaration: &str) -> (&str, &str) {
    let declaration = declaration.trim_start_matches("const ").trim_start_matches("struct ");
    let (kind, name) = declaration.split_at(declaration.rfind([' ', '*']).unwrap() + 1);
    (kind.trim_end(), name)
}

fn type_name(c: &str) -> &str {
    match c {
        "uint32_t" | "PortentBool" => "uint",
        "int32_t" => "int",
        "uint64_t" => "ulong",
        "size_t" => "UIntPtr",
        "char *" => "byte*",
        // UnityEngine has an Event.
        "PortentEvent" => "ClientEvent",
        _ => c.trim_start_matches("Portent"),
    }
}

/// A comment as XML, with C's names in C#'s spelling.
fn summary(doc: &[&str]) -> String {
    let text = doc.iter().map(|line| line.trim_start_matches('/').trim()).collect::<Vec<_>>().join("\n/// ");
    let piece = |(index, piece): (usize, &str)| match piece.strip_prefix("portent_") {
        _ if index % 2 == 0 => piece.to_owned(),
        Some("event_total_at") => "<c>Client.EventTotals</c>".to_owned(),
        Some("cached_rules") => "<c>Rules.Save</c>".to_owned(),
        Some(function) => format!("<c>Client.{}</c>", pascal(function)),
        None if piece.contains(['"', ':']) => format!("<c>{piece}</c>"),
        None => format!("<c>{}</c>", pascal(piece)),
    };
    format!("/// <summary>{}</summary>\n", text.split('`').enumerate().map(piece).collect::<String>())
}

fn pascal(snake: &str) -> String {
    snake.split('_').map(|word| word[..1].to_uppercase() + &word[1..].to_lowercase()).collect()
}

fn indent(text: &str) -> String {
    text.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect()
}
