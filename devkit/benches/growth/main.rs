//! Grows each counted thing tenfold, up to its limit, and prints how the time grows:
//! `cargo bench -p portent-devkit --bench growth`.
//!
//! A ratio of 10 is linear, and one of 100 is quadratic. Each case runs in a world alone, and in a room whose one
//! player has the entity that it all happens to, so that replication and the client's prediction count too.

mod cases;
mod ground;

use std::time::{Duration, Instant};

use self::{
    cases::{CASES, Case},
    ground::Ground,
};

const ROUNDS: usize = 7;

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    println!("| Case | Counts | World, ms | Ratio | ns per unit of work | Room and client, ms | Ratio |");
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    for case in CASES.iter().filter(|case| case.name.contains(&filter)) {
        let alone = Growth::measure(case, Ground::alone);
        let in_room = Growth::measure(case, Ground::in_room);
        println!(
            "| {} | {}, {} | {} | {:.0} | {} |",
            case.name,
            case.most / 10,
            case.most,
            alone.columns(),
            alone.many * 1e9 / alone.work as f64,
            in_room.columns(),
        );
    }
}

/// Medians over the rounds. The two sizes run in turns, so that a busy machine slows both alike.
struct Growth {
    /// Seconds for a tenth of the limit, and for all of it.
    few: f64,
    many: f64,
    ratio: f64,
    /// The units of work that the larger size counted.
    work: u64,
}

impl Growth {
    fn measure(case: &Case, ground: fn(&portent_sim::Rules) -> Ground) -> Self {
        let sizes = [case.most / 10, case.most];
        let rules = sizes.map(|count| case.rules(count));
        let mut work = 0;
        let mut time = |size: usize| -> Duration {
            let mut ground = ground(&rules[size]);
            let start = Instant::now();
            (case.play)(&mut ground, sizes[size]);
            let elapsed = start.elapsed();
            work = ground.work();
            elapsed
        };
        let rounds = [(); ROUNDS].map(|()| [time(0).as_secs_f64(), time(1).as_secs_f64()]);
        Self {
            few: median(rounds.map(|[few, _]| few)),
            many: median(rounds.map(|[_, many]| many)),
            ratio: median(rounds.map(|[few, many]| many / few)),
            work,
        }
    }

    fn columns(&self) -> String {
        format!("{:.2}, {:.1} | {:.0}", self.few * 1e3, self.many * 1e3, self.ratio)
    }
}

fn median(mut values: [f64; ROUNDS]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[ROUNDS / 2]
}
