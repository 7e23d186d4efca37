//! Decides when a room has been over its budget of work for too long, and remembers what spent it.

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use portent_sim::{
    Rules, World,
    internal::{Definition, WorldInternal},
};

/// How long a room may be over its budget on every tick. That is time for a large burst of timers to drain, and
/// little enough that the worker's other rooms do not notice for long.
const PATIENCE: Duration = Duration::from_secs(1);
/// What a tick over the budget adds to the strain. Any other takes 1 off, so a room that is over on more than a third
/// of its ticks is closed in the end.
const STRAIN_OF_A_TICK: u64 = 2;
/// How many definitions a log line names.
const NAMED: usize = 5;

#[derive(Default)]
pub(super) struct Overload {
    /// Rises with each tick over the budget, and falls with each other one.
    strain: u64,
    /// Who did the work of the ticks that were over, since the strain was last 0.
    spenders: BTreeMap<Definition, u64>,
}

impl Overload {
    /// Takes in a tick that has run.
    pub fn note(&mut self, world: &World, over_budget: bool) {
        if over_budget {
            self.strain += STRAIN_OF_A_TICK;
            for (definition, work) in world.spenders() {
                *self.spenders.entry(definition).or_default() += work;
            }
        } else if self.strain > 1 {
            self.strain -= 1;
        } else {
            *self = Self::default();
        }
    }

    pub fn is_lasting(&self, rules: &Rules) -> bool {
        self.strain >= STRAIN_OF_A_TICK * rules.tick_rate().ticks(PATIENCE).get()
    }

    /// Those that did the most, such as `effects.plague 97%, abilities.infect 3%`.
    pub fn describe_spenders(&self, rules: &Rules) -> String {
        let total = self.spenders.values().sum::<u64>().max(1);
        let mut spenders: Vec<_> = self.spenders.iter().collect();
        spenders.sort_by_key(|&(_, &work)| Reverse(work));
        let shares = spenders.into_iter().take(NAMED).map(|(definition, &work)| {
            format!("{} {:.0}%", definition.path(rules), 100.0 * work as f64 / total as f64)
        });
        shares.collect::<Vec<_>>().join(", ")
    }
}
