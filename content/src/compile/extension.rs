//! The game's own Rust code: its declarations, and its uses as `ext.NAME`.

use portent_sim::internal::{Argument, ExtensionCall, ExtensionDef, ExtensionId, ExtensionKind, Node, limits::CARRIED};

use super::{Compiler, expression::Operand, names::IdKind as _};
use crate::{
    expression::{Kind, Tree},
    source::Text,
    syntax::{Entries, Entry, Expr, Extensions, Linkage},
};

impl Compiler<'_> {
    pub(super) fn declare_extensions(&mut self, entries: Vec<Entry<Linkage>>) {
        for Entry { name, value, .. } in self.declare_all::<ExtensionId, _>(entries) {
            self.require_word(&name);
            let shared = value.as_deref() == Some(&Linkage::Shared);
            self.data.extensions.push(ExtensionDef { name: name.value, kind: ExtensionKind::Unused, shared });
        }
    }

    /// The components of an effect, or the hooks of a set.
    pub(super) fn extensions(&mut self, uses: &Option<Extensions>, kind: ExtensionKind) -> Vec<ExtensionCall> {
        uses.iter()
            .flat_map(|uses| uses.iter())
            .map(|(name, arguments)| self.extension(name, arguments, kind))
            .collect()
    }

    /// An action or a wait.
    pub(super) fn one_extension(&mut self, uses: &Extensions, kind: ExtensionKind) -> ExtensionCall {
        if uses.0.len() != 1 {
            self.problems.error(uses.span, "expected one extension, as in `ext.name = { ... }`");
        }
        let unknown = ExtensionCall { extension: ExtensionId::unknown(), arguments: Vec::new() };
        uses.iter().next().map_or(unknown, |(name, arguments)| self.extension(name, arguments, kind))
    }

    pub(super) fn extension_function(&mut self, text: &Text, name: &Text, arguments: &[Tree]) -> Operand {
        let extension = self.use_extension(name, ExtensionKind::Function, arguments.len());
        let arguments = arguments.iter().map(|argument| (String::new(), self.argument(text, argument))).collect();
        self.node(Node::Extension(ExtensionCall { extension, arguments }))
    }

    fn extension(&mut self, name: &Text, arguments: &Entries<Expr>, kind: ExtensionKind) -> ExtensionCall {
        let extension = self.use_extension(name, kind, arguments.0.len());
        let arguments = arguments.iter().filter_map(|(name, value)| {
            let argument = match value {
                Expr::Text(text) => self.parse(text).map(|tree| self.argument(text, &tree))?,
                _ => Argument::Number(self.expr(value)),
            };
            Some((name.value.clone(), argument))
        });
        ExtensionCall { extension, arguments: arguments.collect() }
    }

    /// The first use settles an extension's kind.
    fn use_extension(&mut self, name: &Text, kind: ExtensionKind, arguments: usize) -> ExtensionId {
        self.problems.limit(name.span, "arguments here", arguments, CARRIED);
        let id: ExtensionId = self.find(name);
        match self.data.extensions.get_mut(id.index()) {
            Some(def) if def.kind == ExtensionKind::Unused => def.kind = kind,
            Some(def) if def.kind != kind => {
                let here = describe(kind);
                let elsewhere = describe(def.kind);
                self.problems.error(name.span, format!("`ext.{}` is {here} here, but {elsewhere} elsewhere", def.name));
            }
            _ => {}
        }
        id
    }

    fn argument(&mut self, text: &Text, tree: &Tree) -> Argument {
        match tree.kind {
            Kind::Quoted(text) => Argument::Text(text.to_owned()),
            Kind::Word(word) if self.is_role(word) => Argument::Role(self.role_argument(text, tree)),
            _ => {
                let value = self.value(text, tree);
                Argument::Number(self.id(value))
            }
        }
    }
}

fn describe(kind: ExtensionKind) -> &'static str {
    match kind {
        ExtensionKind::Unused => "unused",
        ExtensionKind::Function => "a function",
        ExtensionKind::Action => "an action",
        ExtensionKind::Wait => "a wait",
        ExtensionKind::Component => "a component",
        ExtensionKind::Hooks => "a set's hooks",
    }
}
