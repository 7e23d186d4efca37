//! `portent simulate`.

use std::{
    io::Write,
    num::NonZero,
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::atomic::{AtomicU64, Ordering},
    thread,
};

use clap::Args;
use portent_devkit::{Simulator, Totals};

use crate::Verdict;

#[derive(Args)]
pub struct Simulate {
    /// How many seeds to run
    #[arg(long, default_value = "100", value_name = "N")]
    seeds: NonZero<u64>,
    /// The first seed
    #[arg(long, default_value_t = 0, value_name = "SEED")]
    first: u64,
    /// A game to play in place of the built-in ones
    #[arg(long, value_name = "PATH")]
    game: Option<PathBuf>,
}

impl Simulate {
    pub fn run(self, out: &mut impl Write) -> Verdict {
        let simulator = match &self.game {
            Some(path) => Simulator::new(&portent_content::load(path)?),
            None => Simulator::default(),
        };
        let (next, end) = (AtomicU64::new(0), AtomicU64::new(self.seeds.get()));
        let work = || {
            let mut totals = Totals::default();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                if index >= end.load(Ordering::Relaxed) {
                    return Ok(totals);
                }
                let seed = self.first.wrapping_add(index);
                let failure = match catch_unwind(AssertUnwindSafe(|| simulator.run(seed))) {
                    Ok(Ok(run)) => {
                        totals += run;
                        continue;
                    }
                    Ok(Err(violation)) => violation.to_string(),
                    Err(_) => format!("seed {seed}: it panicked"),
                };
                // Earlier seeds still finish, so the failure that is shown does not depend on the threads.
                end.fetch_min(index, Ordering::Relaxed);
                return Err((index, failure));
            }
        };
        let results: Vec<_> = thread::scope(|scope| {
            let threads = thread::available_parallelism().map_or(1, NonZero::get);
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            workers.into_iter().map(|worker| worker.join().expect("each run's panic is caught")).collect()
        });

        if let Some((index, failure)) = results.iter().filter_map(|result| result.as_ref().err()).min() {
            let game = self.game.map(|path| format!(" --game {path:?}")).unwrap_or_default();
            writeln!(
                out,
                "{failure}\nrepeat it with: portent simulate --first {} --seeds 1{game}",
                self.first.wrapping_add(*index)
            )?;
            return Ok(false);
        }
        let mut totals = Totals::default();
        results.into_iter().flatten().for_each(|part| totals += part);
        let Totals {
            simulated, clients, keys, rejected, unanswered, rollbacks, reconnects, streams, views, cues, ..
        } = totals;
        writeln!(out, "{} seeds passed, in {} simulated seconds", self.seeds, simulated.as_secs())?;
        writeln!(out, "  {clients} clients, {reconnects} reconnections, {streams} updates on streams")?;
        writeln!(
            out,
            "  {keys} keys, {rejected} rejected, {unanswered} lost with a connection, {rollbacks} rollbacks"
        )?;
        writeln!(out, "  {views} views and {cues} cues checked")?;
        Ok(true)
    }
}
