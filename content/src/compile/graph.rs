//! Finds the cycles in a directed graph.

use std::collections::BTreeMap;

/// The most nodes of one cycle that a message names.
const SHOWN: usize = 8;

pub struct Graph<N> {
    edges: BTreeMap<N, Vec<N>>,
}

/// Nodes of which each leads to the next, and the last to the first.
pub struct Cycle<'a, N>(pub &'a [N]);

impl<N: Copy + Ord> Graph<N> {
    pub fn new() -> Self {
        Self { edges: BTreeMap::new() }
    }

    pub fn add_edge(&mut self, from: N, to: N) {
        self.edges.entry(from).or_default().push(to);
    }

    /// Reports at least one cycle of each group of nodes that all lead to each other. It is a depth-first search with a
    /// stack of its own, since a game's chains may be too long to recurse along.
    pub fn each_cycle(&self, mut report: impl FnMut(Cycle<N>)) {
        // For each node that has been reached, its index in `path`, or none once the search has left it.
        let mut seen = BTreeMap::<N, Option<usize>>::new();
        let mut path = Vec::new();
        let mut pending = Vec::new();
        let mut roots = self.edges.keys();
        loop {
            match pending.last_mut().map_or_else(|| roots.next(), Iterator::next) {
                Some(node) => match seen.get(node) {
                    Some(&Some(start)) => report(Cycle(&path[start..])),
                    Some(None) => {}
                    None => {
                        seen.insert(*node, Some(path.len()));
                        path.push(*node);
                        pending.push(self.edges.get(node).map_or(&[][..], Vec::as_slice).iter());
                    }
                },
                None => {
                    let Some(done) = path.pop() else { return };
                    seen.insert(done, None);
                    pending.pop();
                }
            }
        }
    }
}

impl<N: Copy> Cycle<'_, N> {
    /// "a → b → a".
    pub fn describe(&self, name: impl Fn(N) -> String) -> String {
        let mut names: Vec<_> = self.0.iter().take(SHOWN).map(|&node| name(node)).collect();
        if self.0.len() > SHOWN {
            names.push("…".to_owned());
        }
        names.push(name(self.0[0]));
        names.join(" → ")
    }
}
