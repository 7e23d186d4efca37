//! Portent and `baselines/replicon` in turns. A machine's speed drifts, so only ratios within a round are compared.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use portent_workload::Figures;
use serde::Serialize;

use super::recording::Recording;
use crate::{error::Error, median::median, options::ReplicationOptions};

#[derive(Serialize)]
pub struct Comparison {
    #[serde(flatten)]
    portent: Figures,
    /// In its fastest layout.
    baseline: Figures,
    net_time_ratio: f64,
    total_time_ratio: f64,
}

impl Comparison {
    pub fn converged(&self) -> bool {
        self.portent.converged && self.baseline.converged
    }
}

pub fn compare(options: &ReplicationOptions, program: &Path) -> Result<Comparison, Error> {
    let recording = Recording::make(options)?;
    let mut portent = Vec::new();
    let mut baseline = Vec::new();
    for _ in 0..options.rounds {
        portent.push(recording.measure()?);
        baseline.push(run_baseline(options, program)?);
    }

    let ratio = |time: fn(&Figures) -> f64| {
        let ratio = median(portent.iter().zip(&baseline).map(|(own, other)| time(own) / time(other)));
        (ratio * 1e3).round() / 1e3
    };
    Ok(Comparison {
        portent: median_figures(&portent),
        baseline: median_figures(&baseline),
        net_time_ratio: ratio(|figures| figures.net_us_per_tick),
        total_time_ratio: ratio(|figures| figures.total_us_per_tick),
    })
}

/// Only the times differ between rounds: the bytes follow from the seed.
fn median_figures(rounds: &[Figures]) -> Figures {
    Figures {
        net_us_per_tick: median(rounds.iter().map(|round| round.net_us_per_tick)),
        total_us_per_tick: median(rounds.iter().map(|round| round.total_us_per_tick)),
        converged: rounds.iter().all(|round| round.converged),
        ..rounds[0]
    }
}

fn run_baseline(options: &ReplicationOptions, program: &Path) -> Result<Figures, Error> {
    let ReplicationOptions { entities, moving, loss, seed, .. } = options;
    let unusable = |problem| Error::file("--against", program, problem);
    let mut command = Command::new(program);
    command.arg("--layout=single-diff").stderr(Stdio::inherit());
    command.args([format!("--entities={entities}"), format!("--loss={loss}"), format!("--seed={seed}")]);
    if *moving {
        command.arg("--moving");
    }
    let output = command.output().map_err(|error| unusable(error.to_string()))?;
    serde_json::from_slice(&output.stdout).map_err(|error| unusable(format!("it printed no figures: {error}")))
}
