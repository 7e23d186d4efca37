//! The promises of the C header, which hold for programs that are already compiled too: each function's types, each
//! constant's number, and each field's place.

use regex_lite::Regex;

use super::Promises;
use crate::Result;

pub fn promises(header: &str) -> Result<Promises> {
    let code = Regex::new("//.*")?.replace_all(header, "");
    let mut promises = Promises::new();
    for definition in Regex::new(r"(?m)^#define \w+ .+")?.find_iter(&code) {
        promises.insert(definition.as_str().to_owned());
    }
    let code = Regex::new("(?m)^#.*")?.replace_all(&code, "");
    let code = code.split_whitespace().collect::<Vec<_>>().join(" ");

    for alias in Regex::new(r"typedef \w+ \w+;")?.find_iter(&code) {
        promises.insert(alias.as_str().to_owned());
    }
    let parameter_name = Regex::new(r"([ *])\w+([,)])")?;
    for function in Regex::new(r"\w[\w *]*\(.*?\);")?.find_iter(&code) {
        promises.insert(parameter_name.replace_all(function.as_str(), "$1$2").replace(" ,", ",").replace(" )", ")"));
    }
    for found in Regex::new(r"enum (\w+) : \w+ \{(.*?)\}")?.captures_iter(&code) {
        let mut next: i64 = 0;
        for constant in items(&found[2], ',') {
            let (name, number) = match constant.split_once(" = ") {
                Some((name, number)) => (name, number.parse()?),
                None => (constant, next),
            };
            promises.insert(format!("enum {}: {name} = {number}", &found[1]));
            next = number + 1;
        }
    }
    for found in Regex::new(r"struct (\w+) \{(.*?)\}")?.captures_iter(&code) {
        let fields = items(&found[2], ';');
        for (index, field) in fields.iter().enumerate() {
            promises.insert(format!("struct {}: field {index} is {field}", &found[1]));
        }
        // Only a struct that starts with its size can grow.
        if fields.first() != Some(&"uint32_t size") {
            promises.insert(format!("struct {} has {} fields", &found[1], fields.len()));
        }
    }
    Ok(promises)
}

fn items(list: &str, separator: char) -> Vec<&str> {
    list.split(separator).map(str::trim).filter(|item| !item.is_empty()).collect()
}
