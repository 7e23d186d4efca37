//! Reads the shards' reports in one file. It may hold several: in an array, or one after another as a Job's logs do.

use std::{fs::File, io::Read, path::Path};

use portent_content::internal::decode;
use serde::Deserialize;
use serde_json::{Deserializer, Value};

use crate::{
    report::{ShardReport, VERSION},
    shard::Shard,
};

/// Room for the reports of the most shards that a run can have.
const BYTES_MAX: u64 = 64 << 20;
/// Characters that an error quotes of a line that is not JSON.
const QUOTED_MAX: usize = 100;

/// The error says what is wrong, without the file's name.
pub fn read(path: &Path) -> Result<Vec<ShardReport>, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(BYTES_MAX + 1).read_to_end(&mut bytes));
    read.map_err(|error| format!("cannot read the file: {error}"))?;
    if bytes.len() as u64 > BYTES_MAX {
        return Err(format!("it is larger than {} MiB, so it is no report", BYTES_MAX >> 20));
    }
    let text = decode(&bytes).map_err(|problem| format!("cannot read the file: {problem}"))?.text;

    let mut shards = Vec::new();
    for value in Deserializer::from_str(&text).into_iter::<Value>() {
        let reports = match value.map_err(|error| explain_syntax(&error, &text))? {
            Value::Array(reports) => reports,
            report => vec![report],
        };
        for report in &reports {
            shards.push(shard_of(report)?);
        }
    }
    if shards.is_empty() {
        return Err("it is empty; a shard prints its report only when it ends, and none if it could not run".into());
    }
    Ok(shards)
}

fn shard_of(report: &Value) -> Result<ShardReport, String> {
    if report.get("load_test").is_none() {
        return Err("it is JSON, but no report of the load test".into());
    }
    let Some(shard) = report.get("shard").filter(|shard| !shard.is_null()) else {
        return Err("it is the report of a whole run, and not of one with --shard".into());
    };
    if let Some(version) = shard.get("version").and_then(Value::as_str).filter(|&version| version != VERSION) {
        return Err(format!("version {} wrote it, and this is {VERSION}; merge with that one", version.escape_debug()));
    }
    let shard = ShardReport::deserialize(shard).map_err(|error| format!("its `shard` is damaged: {error}"))?;
    match Shard::new(shard.index, shard.count) {
        Some(_) => Ok(shard),
        None => Err(format!("its `shard` is damaged: no run has a shard {}/{}", shard.index, shard.count)),
    }
}

fn explain_syntax(error: &serde_json::Error, text: &str) -> String {
    if error.is_eof() {
        return "it ends in the middle of a report, so it was cut short".into();
    }
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let start: String = line.chars().take(QUOTED_MAX).collect();
    format!("it is not the output of --json: {error}, which begins {start:?}")
}
