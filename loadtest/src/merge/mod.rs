//! `merge`: the report of a whole run, from those of its shards.

mod file;

use std::{collections::BTreeMap, path::Path};

use crate::{
    error::Error,
    options::MergeOptions,
    report::{Outcome, Report, ShardReport},
};

/// Missing shards that an error lists by number.
const LISTED_MAX: usize = 10;

/// A shard's report, and the file that held it.
struct Part<'a> {
    path: &'a Path,
    shard: ShardReport,
}

pub fn run(options: &MergeOptions) -> Result<Report, Error> {
    let mut parts = Vec::new();
    for path in &options.reports {
        let shards = file::read(path).map_err(|problem| Error::Merge(format!("{}: {problem}", path.display())))?;
        parts.extend(shards.into_iter().map(|shard| Part { path, shard }));
    }
    check_one_run(&parts).map_err(Error::Merge)?;
    Ok(Report::merged(&in_order(parts).map_err(Error::Merge)?))
}

fn check_one_run(parts: &[Part<'_>]) -> Result<(), String> {
    let Some(first) = parts.first() else { return Ok(()) };
    // A shard in which nobody joined does not know the game.
    let first_to_play = parts.iter().find_map(|part| Some((part, part.shard.outcome.tally.game.as_ref()?)));
    for part in parts {
        let differ = |other: &Part<'_>, theirs: &str, own: &str| {
            format!("the reports are not of one run: {} {theirs}, but {} {own}", other.name(), part.name())
        };
        for flag in first.shard.settings.keys().chain(part.shard.settings.keys()) {
            if part.shard.settings.get(flag) != first.shard.settings.get(flag) {
                return Err(differ(first, &first.setting(flag), &part.setting(flag)));
            }
        }
        if part.shard.count != first.shard.count {
            let one_of = |part: &Part<'_>| format!("is one of {}", part.shard.count);
            return Err(differ(first, &one_of(first), &one_of(part)));
        }
        if let Some((other, theirs)) = first_to_play
            && let Some(own) = part.shard.outcome.tally.game.as_ref().filter(|&own| own != theirs)
        {
            let [theirs, own] = [theirs, own].map(|game| format!("played {:?} at {} Hz", game.name, game.tick_rate));
            return Err(differ(other, &theirs, &own));
        }
    }
    Ok(())
}

/// The outcome of each shard, if each is there exactly once. The parts agree on how many there are.
fn in_order(parts: Vec<Part<'_>>) -> Result<Vec<Outcome>, String> {
    let count = parts.first().ok_or("no report was given")?.shard.count;
    let mut by_index = BTreeMap::new();
    for part in parts {
        let Part { path, shard: ShardReport { index, .. } } = part;
        if let Some(earlier) = by_index.insert(index, part) {
            let earlier = earlier.path.display();
            return Err(format!("shard {index}/{count} is given twice: in {earlier}, and in {}", path.display()));
        }
    }
    let missing: Vec<_> = (0..count).filter(|index| !by_index.contains_key(index)).collect();
    if !missing.is_empty() {
        let listed: Vec<_> = missing.iter().take(LISTED_MAX).map(|index| format!("{index}/{count}")).collect();
        let more = if missing.len() > LISTED_MAX { ", and more" } else { "" };
        return Err(format!(
            "no report is given for {} of the {count} shards: {}{more}",
            missing.len(),
            listed.join(", ")
        ));
    }
    Ok(by_index.into_values().map(|part| part.shard.outcome).collect())
}

impl Part<'_> {
    fn name(&self) -> String {
        format!("shard {} in {}", self.shard.index, self.path.display())
    }

    fn setting(&self, flag: &str) -> String {
        match self.shard.settings.get(flag) {
            Some(value) => format!("has --{} {}", flag.escape_debug(), value.escape_debug()),
            None => format!("has no --{}", flag.escape_debug()),
        }
    }
}
