//! `portent simulate`.

use std::{
    collections::BTreeMap,
    io::Write,
    num::NonZero,
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    thread,
};

use clap::Args;
use portent_devkit::{Coverage, Simulator};

use crate::CommandResult;

#[derive(Args)]
pub struct Simulate {
    /// How many seeds to run
    #[arg(long, default_value = "100", value_name = "N")]
    seeds: NonZero<u64>,
    /// The first seed
    #[arg(long, default_value_t = 0, value_name = "SEED")]
    first: u64,
    /// Goes on after a failure, and lists every seed that fails
    #[arg(long)]
    keep_going: bool,
    /// A game to play in place of the built-in ones
    #[arg(long, value_name = "PATH")]
    game: Option<PathBuf>,
}

impl Simulate {
    pub fn run(self, out: &mut impl Write) -> CommandResult {
        let simulator = match &self.game {
            Some(path) => Simulator::new(&portent_content::load(path)?),
            None => Simulator::default(),
        };
        let (coverage, failures) = self.run_seeds(&simulator);
        let game = self.game.map(|path| format!(" --game {path:?}")).unwrap_or_default();
        for (seed, failure) in failures.iter().take(if self.keep_going { usize::MAX } else { 1 }) {
            writeln!(out, "{failure}\nrepeat it with: portent simulate --first {seed} --seeds 1{game}")?;
        }
        if !failures.is_empty() {
            return Ok(false);
        }
        let Coverage {
            simulated,
            clients,
            keys,
            rejected,
            unanswered,
            rollbacks,
            reconnects,
            streams,
            views,
            cues,
            ..
        } = coverage;
        writeln!(out, "{} seeds passed, in {} simulated seconds", self.seeds, simulated.as_secs())?;
        writeln!(out, "  {clients} clients, {reconnects} reconnections, {streams} updates on streams")?;
        writeln!(
            out,
            "  {keys} keys, {rejected} rejected, {unanswered} lost with a connection, {rollbacks} rollbacks"
        )?;
        writeln!(out, "  {views} views and {cues} cues checked")?;
        Ok(true)
    }

    /// Runs on every core, and gives the failures in order of seed.
    fn run_seeds(&self, simulator: &Simulator) -> (Coverage, BTreeMap<u64, String>) {
        let next = AtomicU64::new(0);
        let end = AtomicU64::new(self.seeds.get());
        let results = Mutex::new((Coverage::default(), BTreeMap::new()));
        let work = || {
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && index < end.load(Ordering::Relaxed)
            {
                let seed = self.first.wrapping_add(index);
                let run = catch_unwind(AssertUnwindSafe(|| simulator.run(seed).map_err(|broken| broken.to_string())));
                let (coverage, failures) = &mut *results.lock().unwrap_or_else(PoisonError::into_inner);
                match run.unwrap_or_else(|_| Err(format!("seed {seed}: it panicked"))) {
                    Ok(run) => *coverage += run,
                    Err(failure) => {
                        failures.insert(seed, failure);
                    }
                }
                // Earlier seeds still finish, so the first failure does not depend on the threads.
                if !failures.is_empty() && !self.keep_going {
                    end.fetch_min(index, Ordering::Relaxed);
                }
            }
        };
        let threads = thread::available_parallelism().map_or(1, NonZero::get);
        thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(work);
            }
        });
        results.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
