//! Portent and `baselines/replicon` in turns. A machine's speed drifts, so only ratios within a round are compared.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use portent_workload::Figures;
use serde::Serialize;

use super::{Options, Recording};
use crate::{error::Error, median::median};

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

pub fn compare(options: &Options, program: &Path) -> Result<Comparison, Error> {
    let recording = Recording::make(options)?;
    let rounds = (0..options.rounds).map(|_| Ok([recording.measure()?, run_baseline(options, program)?]));
    let rounds = rounds.collect::<Result<Vec<_>, Error>>()?;

    let typical = |side: usize| Figures {
        net_us_per_tick: median(rounds.iter().map(|round| round[side].net_us_per_tick)),
        total_us_per_tick: median(rounds.iter().map(|round| round[side].total_us_per_tick)),
        converged: rounds.iter().all(|round| round[side].converged),
        ..rounds[0][side]
    };
    let thousandths = |ratio: f64| (ratio * 1e3).round() / 1e3;
    let ratio = |of: fn(&Figures) -> f64| thousandths(median(rounds.iter().map(|[own, other]| of(own) / of(other))));
    Ok(Comparison {
        portent: typical(0),
        baseline: typical(1),
        net_time_ratio: ratio(|figures| figures.net_us_per_tick),
        total_time_ratio: ratio(|figures| figures.total_us_per_tick),
    })
}

fn run_baseline(options: &Options, program: &Path) -> Result<Figures, Error> {
    let Options { entities, moving, loss, seed, .. } = options;
    let unusable = |problem| Error::file("--against", program, problem);
    let output = Command::new(program)
        .arg("--layout=single-diff")
        .args([format!("--entities={entities}"), format!("--loss={loss}"), format!("--seed={seed}")])
        .args(moving.then_some("--moving"))
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| unusable(error.to_string()))?;
    serde_json::from_slice(&output.stdout).map_err(|error| unusable(format!("it printed no figures: {error}")))
}
