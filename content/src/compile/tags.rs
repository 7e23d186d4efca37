//! Builds the tree of tags from `[tags]` and from Unreal's tag lists and tag tables, and follows their redirects.

use std::collections::HashMap;

use portent_sim::{
    TagId,
    internal::{TagDef, limits::NESTING},
};

use super::{Compiler, names};
use crate::{
    limits,
    source::{Span, Text},
    syntax::{Entry, Tags},
    unreal::{self, TagLine},
};

/// Letter case, and spaces around the dots, do not tell tags apart.
pub fn key(name: &str) -> String {
    match name.contains(char::is_whitespace) {
        true => name.split('.').map(str::trim).collect::<Vec<_>>().join(".").to_lowercase(),
        false => name.to_lowercase(),
    }
}

#[derive(Default)]
struct TagTree {
    nodes: Vec<TagNode>,
    roots: Vec<usize>,
    by_key: HashMap<String, usize>,
}

struct TagNode {
    /// As its first mention spells it.
    name: Text,
    children: Vec<usize>,
    /// Where `[tags]` declares it. None if it is only an ancestor of such a tag, or comes from a tag file.
    written: Option<Span>,
}

/// The tags, or the redirects, that INI files have listed so far. An item is removed by its first name.
///
/// A removal is only noted, and takes effect in `finish`, so that many of them do not take quadratic time.
#[derive(Default)]
struct EditedList<const N: usize> {
    items: Vec<Option<[Text; N]>>,
    /// For each removed name, how long the list was then.
    removed_before: HashMap<String, usize>,
}

impl<const N: usize> EditedList<N> {
    fn remove(&mut self, name: &str) {
        self.removed_before.insert(key(name), self.items.len());
    }

    fn clear_from(&mut self, first: usize) {
        // All that is before a cleared item was cleared with it, so stopping there keeps many clears linear.
        for item in self.items[first..].iter_mut().rev().take_while(|item| item.is_some()) {
            *item = None;
        }
    }

    fn finish(self) -> impl Iterator<Item = [Text; N]> {
        let stays = move |index, name: &str| self.removed_before.get(&key(name)).is_none_or(|&end| index >= end);
        self.items.into_iter().enumerate().filter_map(move |(index, item)| item.filter(|names| stays(index, &names[0])))
    }
}

/// What keeps this from being a tag's name.
fn flaw(name: &str) -> Option<String> {
    if let Some(flaw) = names::flaw(name) {
        Some(flaw)
    } else if name.contains([',', '\'']) {
        Some("may not have a comma or a quote in it".into())
    } else if name.split('.').any(|part| part.trim().is_empty()) {
        Some("has an empty part".into())
    } else if name.split('.').count() > NESTING {
        Some(format!("has over the limit of {NESTING} parts"))
    } else {
        None
    }
}

impl Compiler<'_> {
    pub(super) fn declare_tags(&mut self, files: &[Text], written: Vec<Entry<String>>) {
        let (listed, redirects) = self.read_tag_files(files);
        let mut tree = TagTree::default();
        for name in &listed {
            self.add_to_tree(&mut tree, name);
        }
        for Entry { name, .. } in &written {
            let Some(node) = self.add_to_tree(&mut tree, name) else { continue };
            if let Some(first) = tree.nodes[node].written.replace(name.span) {
                self.problems.error(name.span, format!("tag `{}` is defined twice", name.value)).first_at(first);
            }
        }
        self.assign_ids(&tree, &tree.roots, None);
        self.redirect(&redirects);
    }

    /// The ids of a list of tags that may be left out.
    pub(super) fn tags(&mut self, tags: Option<&Tags>) -> Vec<TagId> {
        tags.map_or_else(Vec::new, |tags| self.find_set(&tags.0))
    }

    /// The tags that the lists come to, and their redirects.
    fn read_tag_files(&mut self, files: &[Text]) -> (Vec<Text>, Vec<[Text; 2]>) {
        let mut tags = EditedList::default();
        let mut redirects = EditedList::default();
        for name in files {
            let Some(file) = self.sources.open_named(name, self.problems) else { continue };
            let first_tag = tags.items.len();
            let first_redirect = redirects.items.len();
            for line in unreal::read_tag_file(file, self.sources.text(file), self.problems) {
                match line {
                    TagLine::Add(tag) => tags.items.push(Some([tag])),
                    TagLine::Remove(tag) => tags.remove(&tag),
                    TagLine::Clear => tags.clear_from(first_tag),
                    TagLine::Redirect(names) => redirects.items.push(Some(names)),
                    TagLine::RemoveRedirect(old) => redirects.remove(&old),
                    TagLine::ClearRedirects => redirects.clear_from(first_redirect),
                }
            }
        }
        (tags.finish().flatten().collect(), redirects.finish().collect())
    }

    /// Adds a tag and those of its ancestors that are new.
    fn add_to_tree(&mut self, tree: &mut TagTree, name: &Text) -> Option<usize> {
        if let Some(flaw) = flaw(name) {
            self.problems.error(name.span, format!("the name of this tag {flaw}"));
            return None;
        }
        let mut parent: Option<usize> = None;
        for part in name.split('.').map(str::trim) {
            let path = parent.map_or_else(|| part.to_owned(), |p| format!("{}.{part}", tree.nodes[p].name.value));
            let new = tree.nodes.len();
            if new > limits::NAMES {
                return None;
            }
            let node = *tree.by_key.entry(path.to_lowercase()).or_insert(new);
            if node == new {
                parent.map_or(&mut tree.roots, |parent| &mut tree.nodes[parent].children).push(new);
                tree.nodes.push(TagNode { name: name.span.text(&path), children: Vec::new(), written: None });
                self.problems.limit(name.span, "tags", new + 1, limits::NAMES);
            }
            parent = Some(node);
        }
        parent
    }

    /// Numbers the tags depth first, so that a tag's descendants follow it.
    fn assign_ids(&mut self, tree: &TagTree, nodes: &[usize], parent: Option<TagId>) {
        for TagNode { name, children, written } in nodes.iter().map(|&node| &tree.nodes[node]) {
            let declared = written.unwrap_or(name.span).text(name);
            let id = TagId::from_index(self.names.tags.add(name.to_lowercase(), declared));
            self.data.tags.push(TagDef { name: name.value.clone(), parent });
            if written.is_none() {
                self.mark_used(id); // An engine's list has many tags that are not for us.
            }
            self.assign_ids(tree, children, Some(id));
        }
    }

    fn redirect(&mut self, redirects: &[[Text; 2]]) {
        let mut targets = HashMap::<String, &Text>::new();
        let mut distinct = Vec::new();
        for [old, new] in redirects {
            if self.names.tags.index(&key(old)).is_some() {
                let message = format!("`{}` is still a tag, so this redirect is ignored", old.value);
                self.problems.warning(old.span, message);
            } else if let Some(first) = targets.insert(key(old), new) {
                if key(first) != key(new) {
                    let message = format!("`{}` is redirected to two tags", old.value);
                    self.problems.error(new.span, message).first_at(first.span);
                }
            } else {
                distinct.push((old, new));
            }
        }
        for (old, new) in distinct {
            let chain = std::iter::successors(Some(new), |name| targets.get(&key(name)).copied());
            let (steps, last) = chain.take(NESTING + 1).enumerate().last().unwrap_or((0, new));
            if steps == NESTING {
                let message = format!("the redirects from `{}` go in a circle, or over {NESTING} steps", old.value);
                self.problems.error(old.span, message);
            } else if let Some(index) = self.names.tags.index(&key(last)) {
                self.names.tags.alias(key(old), index);
                self.data.tag_redirects.push((old.value.clone(), TagId::from_index(index)));
            } else {
                let message = format!("no file declares `{}`, so this redirect is ignored", last.value);
                self.problems
                    .warning(new.span, message)
                    .help("add its tag list to `tag_files`, or the tag to `[tags]`");
            }
        }
    }
}
