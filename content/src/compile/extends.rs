//! Completes each definition with what it inherits.

use portent_sim::internal::limits::NESTING;

use super::{Compiler, graph::Graph, names::IdKind};
use crate::{
    source::Text,
    syntax::{Entry, Inherit},
};

/// A definition with the keys of its ancestors filled in.
pub struct Complete<'a, T> {
    pub name: &'a Text,
    /// None if it could not be read.
    pub keys: Option<T>,
    /// Another definition extends it, so it is spared the warnings about being incomplete.
    pub is_template: bool,
}

impl Compiler<'_> {
    /// Compiles each of the definitions of kind `I`, in order.
    pub(super) fn each_complete<I: IdKind, T: Inherit, Def>(
        &mut self,
        entries: &[Entry<T>],
        extends: impl Fn(&T) -> &Option<Text>,
        mut compile: impl FnMut(&mut Self, Complete<T>) -> Def,
    ) -> Vec<Def> {
        let parent_name = |index: usize| extends(entries[index].value.as_ref()?).as_ref();
        let mut parents: Vec<_> = (0..entries.len())
            .map(|index| Some(self.find::<I>(parent_name(index)?).position()).filter(|&parent| parent < entries.len()))
            .collect();
        let mut graph = Graph::new();
        let mut templates = vec![false; entries.len()];
        for (child, parent) in parents.iter().enumerate().filter_map(|(child, parent)| Some((child, (*parent)?))) {
            graph.add_edge(child, parent);
            templates[parent] = true;
        }
        graph.each_cycle(|cycle| {
            let first = cycle.0[0];
            let path = cycle.describe(|index| format!("`{}`", entries[index].name.value));
            let span = parent_name(first).unwrap_or(&entries[first].name).span;
            self.problems.error(span, format!("this {} extends itself: {path}", I::WHAT));
            parents[first] = None;
        });
        let complete = |(index, entry): (usize, &Entry<T>)| {
            let name = &entry.name;
            let mut keys = entry.value.as_deref().cloned();
            let ancestors = std::iter::successors(parents[index], |&parent| parents[parent]);
            for (depth, ancestor) in ancestors.map(|ancestor| &entries[ancestor]).enumerate() {
                if depth == NESTING {
                    self.problems.error(name.span, format!("`extends` goes over the limit of {NESTING} steps"));
                }
                if depth == NESTING || !self.may_copy(name.span, ancestor.weight) {
                    break;
                }
                if let Some(keys) = &mut keys
                    && let Some(inherited) = &ancestor.value
                {
                    keys.inherit(inherited);
                }
            }
            compile(self, Complete { name, keys, is_template: templates[index] })
        };
        entries.iter().enumerate().map(complete).collect()
    }
}
