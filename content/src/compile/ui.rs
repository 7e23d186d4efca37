//! The `ui` tables, and the expressions in their texts.

use portent_sim::{
    Subject,
    internal::{UiPart, UiText},
};

use super::{Compiler, names::IdKind, scope::Site};
use crate::{
    source::Text,
    syntax::{Expr, Ui},
};

/// A text that has yet to be compiled, with the site whose names it may use.
pub struct PendingText {
    subject: Subject,
    site: Site,
    key: String,
    text: Text,
}

impl Compiler<'_> {
    /// Keeps the table of the definition that is being compiled for [`Self::ui_texts`].
    pub(super) fn note_ui<I: IdKind>(&mut self, subject: fn(I) -> Subject, name: &Text, ui: &Option<Ui>) {
        let Some(Ui(entries)) = ui else { return };
        let subject = subject(self.mention(name));
        let site = if self.scope.site == Site::Avatar { Site::Archetype } else { self.scope.site };
        for (key, text) in entries {
            self.pending_texts.push(PendingText { subject, site, key: key.clone(), text: text.clone() });
        }
    }

    /// They come after all else, so that a text changes the id of no expression that the game runs.
    pub(super) fn ui_texts(&mut self) {
        for PendingText { subject, site, key, text } in std::mem::take(&mut self.pending_texts) {
            self.enter(site);
            let parts = if text.contains(['{', '}']) { self.parts(&text) } else { Vec::new() };
            self.data.ui.push(UiText { subject, key, written: text.value, parts });
        }
        self.data.ui.sort_by(|a, b| a.place().cmp(&b.place()));
        self.data.ui.dedup_by(|later, first| later.place() == first.place());
    }

    fn parts(&mut self, text: &Text) -> Vec<UiPart> {
        let mut parts = Vec::new();
        let mut plain = String::new();
        let mut rest = text.value.as_str();
        while let Some(brace) = rest.find(['{', '}']) {
            plain += &rest[..brace];
            rest = &rest[brace..];
            let start = text.len() - rest.len();
            let end = rest[1..].find(['{', '}']).map(|inner| inner + 1).filter(|&end| rest[end..].starts_with('}'));
            if rest.starts_with("{{") || rest.starts_with("}}") {
                plain += &rest[..1];
                rest = &rest[2..];
            } else if let Some(end) = end.filter(|_| rest.starts_with('{')) {
                let source = Expr::Text(text.part(start + 1..start + end).text(&rest[1..end]));
                match self.tentatively(|this| this.expr(&source)) {
                    Ok(value) => parts.extend([UiPart::Text(std::mem::take(&mut plain)), UiPart::Value(value)]),
                    Err(mistake) => {
                        let message = format!("this stays as it is written: {mistake}");
                        self.problems.note(text.part(start..start + end + 1), message).help("write `{{` for a brace");
                        plain += &rest[..=end];
                    }
                }
                rest = &rest[end + 1..];
            } else {
                plain += &rest[..1];
                rest = &rest[1..];
            }
        }
        parts.push(UiPart::Text(plain + rest));
        parts
    }

    /// Compiles something whose errors do not count. It gives the first of them, if there is one.
    fn tentatively<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> Result<T, String> {
        let earlier = self.problems.set_aside();
        let first_new = self.data.exprs.len();
        let compiled = compile(self);
        let Some(mistake) = self.problems.take_back(earlier) else { return Ok(compiled) };
        // What was compiled of it may name nothing.
        for key in self.data.exprs.drain(first_new..).filter_map(|node| serde_json::to_vec(&node).ok()) {
            self.nodes.remove(&key);
        }
        Err(mistake)
    }
}
