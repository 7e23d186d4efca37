//! Printing results on standard output.

use std::io::{self, Write};

use serde::Serialize;

use crate::error::Error;

/// Prints one line of JSON.
pub fn print_json(figures: &impl Serialize) -> Result<(), Error> {
    let json = serde_json::to_string(figures).map_err(io::Error::from).map_err(Error::io("cannot print the report"))?;
    print_line(&json)
}

/// Unlike `println!`, it does not panic when the reader has gone.
pub fn print_line(text: &str) -> Result<(), Error> {
    writeln!(io::stdout(), "{text}").map_err(Error::io("cannot print the report"))
}
