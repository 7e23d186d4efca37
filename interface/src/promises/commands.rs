//! The promises of the commands' help: each command, argument and flag, with its variable and its choices.

use regex_lite::Regex;

use super::Promises;
use crate::Result;

/// `text` has, for each command, a line `$ COMMAND --help` and then what that prints.
pub fn promises(text: &str) -> Result<Promises> {
    let flag = Regex::new(r"^(?:  (-\w), |      )(--[\w-]+)(\[=| \[| <)?")?;
    let argument = Regex::new(r"^  [<\[]\w+[>\]](\.\.\.)?")?;
    let variable = Regex::new(r"\[env: (\w+)")?;
    // Choices are listed in brackets, or one on each line if they have descriptions.
    let choices = Regex::new(r"\[possible values: ([^\]]*)\]")?;
    let described_choice = Regex::new(r" - ([\w-]+)(:| |$)")?;

    let mut promises = Promises::new();
    for page in format!("\n{text}").split("\n$ ").skip(1) {
        let (command, help) = page.split_once(" --help\n").ok_or("a page of help has no command")?;
        promises.insert(command.to_owned());
        for (index, found) in help.lines().filter_map(|line| argument.captures(line)).enumerate() {
            promises.insert(format!("{command} takes argument {}", index + 1));
            if found.get(1).is_some() {
                promises.insert(format!("{command} takes any number of arguments"));
            }
        }
        let lines: Vec<&str> = help.lines().collect();
        for entry in lines.chunk_by(|_, next| !flag.is_match(next)) {
            let Some(found) = flag.captures(entry[0]) else { continue };
            let mut promise = |what: &str| promises.insert(format!("{command} {} {what}", &found[2]));
            if let Some(short) = found.get(1) {
                promise(&format!("is also {}", short.as_str()));
            }
            let value = found.get(3).map(|start| start.as_str());
            if value != Some(" <") {
                promise("may be given alone");
            }
            if value.is_some() {
                promise("takes a value after `=`");
            }
            if matches!(value, Some(" <" | " [")) {
                promise("takes a value after a space");
            }
            let words = entry.join(" ").split_whitespace().collect::<Vec<_>>().join(" ");
            if let Some(name) = variable.captures(&words) {
                promise(&format!("is read from {}", &name[1]));
            }
            for list in choices.captures_iter(&words) {
                for choice in list[1].split(", ") {
                    promise(&format!("may be {choice}"));
                }
            }
            if let Some((_, list)) = words.split_once("Possible values:") {
                for choice in described_choice.captures_iter(list) {
                    promise(&format!("may be {}", &choice[1]));
                }
            }
        }
    }
    Ok(promises)
}
