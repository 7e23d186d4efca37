//! Translates cbindgen's header to C#, so that no layout, number or signature is typed twice.
//!
//! It knows only the forms that the header has. Any other is an error, since a guess could give a wrong layout.

use crate::Result;

/// Structs that the wrapper keeps to itself.
const INTERNAL: [&str; 2] = ["Options", "Bytes"];
/// Structs that the game fills in.
const WRITABLE: [&str; 3] = ["Options", "LinkConditions", "Vec3"];

pub fn translate(header: &str) -> Result<String> {
    let mut types = Vec::new();
    let mut functions = Vec::new();
    for item in header.split("\n\n") {
        let lines: Vec<_> = item.lines().map(str::trim).filter(|line| !is_scaffolding(line)).collect();
        let (doc, code) = lines.split_at(lines.iter().take_while(|line| line.starts_with("//")).count());
        let Some(first) = code.first() else { continue };
        let words: Vec<_> = first.trim_end_matches(';').split(' ').collect();
        match words[..] {
            ["#define", name, value] if value.parse::<u32>().is_ok() && code.len() == 1 => {
                functions.push(format!("internal const uint {name} = {value};\n"));
            }
            ["typedef", "uint32_t", name] if name.ends_with("Id") => types.push(summary(doc) + &id(type_name(name)?)),
            // `ClientHandle` and `bool` stand for these.
            ["typedef", "struct", "PortentClient", "{"] | ["typedef", "uint32_t", "PortentBool"] => {}
            ["typedef", "struct", name, "{"] => types.push(summary(doc) + &structure(type_name(name)?, body(code)?)?),
            // A C# enum has 32 bits.
            ["enum", name] if matches!(code.get(1), Some(&(": uint32_t" | ": int32_t"))) => {
                types.push(summary(doc) + &enumeration(name, body(code)?)?);
            }
            _ if words[0] != "typedef" && item.trim_end().ends_with(");") => functions.push(function(&code.join(" "))?),
            _ => return unknown("declaration", first),
        }
    }
    types.push(format!("internal static unsafe partial class Native\n{{\n{}}}\n", indent(&functions.join("\n"))));
    let usings = "using System;\nusing System.Runtime.InteropServices;";
    Ok(format!("\n{usings}\n\nnamespace Portent\n{{\n{}}}\n", indent(&types.join("\n"))))
}

fn unknown<T>(what: &str, text: &str) -> Result<T> {
    Err(format!("the C# generator does not know this {what}: `{text}`").into())
}

/// Whether the line is there only for C's or C++'s compiler.
fn is_scaffolding(line: &str) -> bool {
    ["", "#define PORTENT_H", "extern \"C\" {", "}  // extern \"C\""].contains(&line)
        || ["#if", "#else", "#endif", "#include"].iter().any(|directive| line.starts_with(directive))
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

fn structure(name: &str, members: Vec<Member>) -> Result<String> {
    let access = if INTERNAL.contains(&name) { "internal" } else { "public" };
    let readonly = if WRITABLE.contains(&name) { "" } else { "readonly " };
    let mut fields = String::new();
    for Member { doc, code } in members {
        fields += &match variable(code)? {
            ("uint32_t", "size") => format!(
                "internal uint Size;\n\
                 internal static unsafe {name} Sized => new {name} {{ Size = (uint)sizeof({name}) }};\n"
            ),
            ("PortentBool", field) if access == "public" => {
                format!("private readonly uint {field};\n{doc}public bool {} => {field} != 0;\n", pascal(field))
            }
            ("char *" | "uint8_t *", field) => format!("{doc}public {readonly}unsafe byte* {};\n", pascal(field)),
            (kind, field) => format!("{doc}public {readonly}{} {};\n", type_name(kind)?, pascal(field)),
        };
    }
    Ok(format!("[StructLayout(LayoutKind.Sequential)]\n{access} partial struct {name}\n{{\n{}}}\n", indent(&fields)))
}

fn enumeration(name: &str, members: Vec<Member>) -> Result<String> {
    // The constants of `PortentCuePhase` start with `PORTENT_CUE_PHASE_`, which has one `_` for each capital.
    let prefix = name.len() + name.matches(char::is_uppercase).count();
    let mut variants = String::new();
    for Member { doc, code } in members {
        match code.split_at_checked(prefix) {
            Some((start, variant)) if pascal(start.trim_end_matches('_')) == name => {
                variants += &format!("{doc}{},\n", pascal(variant));
            }
            _ => return unknown("constant", code),
        }
    }
    Ok(format!("public enum {}\n{{\n{}}}\n", type_name(name)?, indent(&variants)))
}

fn function(declaration: &str) -> Result<String> {
    let Some((head, written)) = declaration.trim_end_matches(");").split_once('(') else {
        return unknown("function", declaration);
    };
    let mut parameters = Vec::new();
    for parameter in written.split(", ").filter(|&parameter| parameter != "void") {
        parameters.push(match variable(parameter)? {
            ("PortentClient *", name) => format!("ClientHandle {name}"),
            ("char **", "out") => "ref byte* output".to_owned(),
            ("char *" | "uint8_t *", name) => format!("byte* {name}"),
            (kind, name) => match kind.strip_suffix(" *") {
                Some(kind) => format!("ref {} {}", type_name(kind)?, if name == "out" { "output" } else { name }),
                None => format!("{} {name}", type_name(kind)?),
            },
        });
    }
    let (result, name) = variable(head)?;
    let import = "[DllImport(Library, CallingConvention = CallingConvention.Cdecl)]";
    Ok(format!("{import}\ninternal static extern {} {name}({});\n", type_name(result)?, parameters.join(", ")))
}

/// A field of a struct, or a constant of an enum.
struct Member<'a> {
    /// Its comment, as C# writes it.
    doc: String,
    code: &'a str,
}

/// The members between the braces.
fn body<'a>(code: &[&'a str]) -> Result<Vec<Member<'a>>> {
    let start = code.iter().position(|line| line.ends_with('{')).ok_or("a type has no `{`")? + 1;
    let end = code.iter().position(|line| line.starts_with('}')).ok_or("a type has no `}`")?;
    let members = code[start..end].split_inclusive(|line| !line.starts_with("//")).filter_map(<[_]>::split_last);
    Ok(members.map(|(line, doc)| Member { doc: summary(doc), code: line.trim_end_matches([',', ';']) }).collect())
}

/// The type and the name in a declaration.
fn variable(declaration: &str) -> Result<(&str, &str)> {
    let plain = declaration.trim_start_matches("const ").trim_start_matches("struct ");
    let (kind, name) = plain.split_at(plain.rfind([' ', '*']).map_or(0, |last| last + 1));
    if !is_identifier(name) {
        return unknown("variable", declaration);
    }
    Ok((kind.trim_end(), name))
}

fn type_name(c: &str) -> Result<&str> {
    Ok(match (c, c.strip_prefix("Portent")) {
        ("uint32_t" | "PortentBool", _) => "uint",
        ("int32_t", _) => "int",
        ("uint64_t", _) => "ulong",
        ("size_t", _) => "UIntPtr",
        ("float" | "double", _) => c,
        ("char *", _) => "byte*",
        // UnityEngine has an Event.
        ("PortentEvent", _) => "ClientEvent",
        (_, Some(own)) if is_identifier(own) => own,
        _ => return unknown("type", c),
    })
}

fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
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

#[cfg(test)]
mod tests {
    #[test]
    fn what_is_not_known_is_an_error_that_quotes_it() {
        for (header, quoted) in [
            ("typedef uint64_t PortentMatchId;", "PortentMatchId"),
            ("typedef void (*PortentCallback)(uint32_t code);", "PortentCallback"),
            ("typedef struct PortentHidden PortentHidden;", "PortentHidden"),
            ("typedef union PortentEither {\nfloat a;\n} PortentEither;", "PortentEither"),
            ("extern const uint32_t PORTENT_LIMIT;", "PORTENT_LIMIT"),
            ("#define PORTENT_GRAVITY 9.8", "PORTENT_GRAVITY"),
            ("enum PortentSmall\n: uint8_t\n{\nPORTENT_SMALL_A,\n};", "PortentSmall"),
            ("enum PortentMode\n: uint32_t\n{\nSOMETHING_OF_ITS_OWN,\n};", "SOMETHING_OF_ITS_OWN"),
            ("typedef struct PortentA {\nbool flag;\n} PortentA;", "`bool`"),
            ("typedef struct PortentA {\nfloat place[3];\n} PortentA;", "place[3]"),
            ("typedef struct PortentA {\nconst float *places;\n} PortentA;", "`float *`"),
            ("PortentResult portent_wait(uint16_t ticks);", "`uint16_t`"),
        ] {
            let error = super::translate(header).unwrap_err().to_string();
            assert!(error.contains(quoted), "{header}: {error}");
        }
    }
}
