//! Compiles expressions to nodes, and works out those that are constant.

use portent_sim::{
    AttributeId, CallerId,
    internal::{Binary, ExprId, LocalId, Node, Reading, Role, Unary},
};

use super::{
    Compiler,
    scope::{ROLES, Site, VALUES},
    summary::NodeSummary,
};
use crate::{
    expression::{self, Kind, Tree},
    source::{Span, Text},
    syntax::Expr,
};

/// What an expression came to.
#[derive(Clone, Copy)]
pub enum Operand {
    Constant(f32),
    Node(ExprId),
    /// It had an error, which has been reported. Nothing more is said about it.
    Broken,
}

/// What a number must be. Only a constant can be held to it before the game runs.
#[derive(Clone, Copy)]
pub enum Range {
    NotNegative,
    Positive,
    Within(f32, f32),
    /// A whole number from 1 to this.
    Count(u32),
    Time,
    /// A time that is not rounded to nothing.
    Delay,
}

/// The longest time that the simulation counts, in seconds.
const LONGEST: f32 = (u32::MAX / 1000) as f32;

impl Range {
    fn holds(self, number: f32) -> bool {
        match self {
            Self::NotNegative => number >= 0.0,
            Self::Positive => number > 0.0,
            Self::Within(min, max) => (min..=max).contains(&number),
            Self::Count(max) => (1.0..=max as f32).contains(&number) && number.fract() == 0.0,
            Self::Time => (0.0..=LONGEST).contains(&number),
            Self::Delay => (0.0005..=LONGEST).contains(&number),
        }
    }

    fn describe(self) -> String {
        match self {
            Self::NotNegative => "0 or more".into(),
            Self::Positive => "more than 0".into(),
            Self::Within(min, max) => format!("from {min} to {max}"),
            Self::Count(max) => format!("a whole number from 1 to {max}"),
            Self::Time => "a time from 0 to 49 days".into(),
            Self::Delay => "a time from 1 ms to 49 days".into(),
        }
    }
}

impl Compiler<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> ExprId {
        let operand = self.operand(expr);
        self.id(operand)
    }

    pub(super) fn expr_in(&mut self, expr: &Expr, range: Range) -> ExprId {
        let operand = self.operand(expr);
        if let Operand::Constant(number) = operand {
            self.require(number, range, expr.span());
        }
        self.id(operand)
    }

    pub(super) fn maybe(&mut self, expr: &Option<Expr>) -> Option<ExprId> {
        Some(self.expr(expr.as_ref()?))
    }

    pub(super) fn maybe_in(&mut self, expr: &Option<Expr>, range: Range) -> Option<ExprId> {
        Some(self.expr_in(expr.as_ref()?, range))
    }

    /// A value that must be known when the game loads.
    pub(super) fn constant(&mut self, expr: &Expr) -> Option<f32> {
        let outer = std::mem::take(&mut self.scope);
        let operand = self.operand(expr);
        self.scope = outer;
        match operand {
            Operand::Constant(number) => Some(number),
            Operand::Node(_) => {
                self.problems.error(expr.span(), "this value must be known when the game loads");
                None
            }
            Operand::Broken => None,
        }
    }

    pub(super) fn constant_in(&mut self, expr: &Expr, range: Range) -> Option<f32> {
        self.constant(expr).filter(|&number| self.require(number, range, expr.span()))
    }

    /// A constant time, in whole milliseconds.
    pub(super) fn millis(&mut self, expr: &Expr, range: Range) -> Option<u32> {
        Some((f64::from(self.constant_in(expr, range)?) * 1000.0).round() as u32)
    }

    /// Whether `number` is within `range`, which is reported if not.
    pub(super) fn require(&mut self, number: f32, range: Range, span: Span) -> bool {
        if !range.holds(number) {
            self.problems.error(span, format!("expected {}, found {number}", range.describe()));
        }
        range.holds(number)
    }

    /// A plain number that may be left out. One that is out of range is reported, and counts as left out.
    pub(super) fn number_in(&mut self, number: &Option<crate::source::At<f32>>, range: Range) -> Option<f32> {
        number.as_ref().filter(|number| self.require(number.value, range, number.span)).map(|number| number.value)
    }

    pub(super) fn operand(&mut self, expr: &Expr) -> Operand {
        match expr {
            Expr::Number(number) => Operand::Constant(number.value),
            Expr::Truth(truth) => Operand::Constant(truth.value.into()),
            Expr::Text(text) => self.parse(text).map_or(Operand::Broken, |tree| self.value(text, &tree)),
        }
    }

    pub(super) fn parse<'t>(&mut self, text: &'t Text) -> Option<Tree<'t>> {
        let report = |mistake: expression::Mistake| {
            let problem = self.problems.error(text.part(mistake.bytes), mistake.message);
            if let Some(help) = mistake.help {
                problem.help(help);
            }
        };
        expression::parse(text).map_err(report).ok()
    }

    /// The number that `tree`, a part of `text`, stands for.
    pub(super) fn value(&mut self, text: &Text, tree: &Tree) -> Operand {
        let span = text.part(tree.bytes.clone());
        match &tree.kind {
            Kind::Number(number) => Operand::Constant(*number),
            Kind::Quoted(_) => self.broken(span, "expected a number, found quoted text".into(), None),
            Kind::Word(word) => self.word(text, tree, word),
            Kind::Call(name, arguments) => self.call(text, tree, name, arguments),
            Kind::Unary(operator, operand) => {
                let operand = self.value(text, operand);
                self.unary(*operator, operand)
            }
            Kind::Binary(operator @ (Binary::Equal | Binary::NotEqual), sides)
                if sides.iter().any(|side| matches!(side.kind, Kind::Word(word) if self.is_role(word))) =>
            {
                let [a, b] = sides.each_ref().map(|side| self.role_argument(text, side));
                let same = self.node(Node::Same(a, b));
                if *operator == Binary::Equal { same } else { self.unary(Unary::Not, same) }
            }
            Kind::Binary(operator, sides) => {
                let [left, right] = sides.each_ref().map(|side| self.value(text, side));
                self.binary(*operator, left, right, span)
            }
        }
    }

    pub(super) fn unary(&mut self, operator: Unary, operand: Operand) -> Operand {
        match operand {
            Operand::Constant(number) => Operand::Constant(operator.apply(number)),
            Operand::Node(id) => self.node(Node::Unary(operator, id)),
            Operand::Broken => Operand::Broken,
        }
    }

    pub(super) fn binary(&mut self, operator: Binary, left: Operand, right: Operand, span: Span) -> Operand {
        match (left, right) {
            (Operand::Broken, _) | (_, Operand::Broken) => Operand::Broken,
            (_, Operand::Constant(0.0)) if operator == Binary::Divide => {
                self.broken(span, "this divides by zero".into(), None)
            }
            (Operand::Constant(a), Operand::Constant(b)) => self.folded(operator.apply(a, b), span),
            _ => {
                let node = Node::Binary(operator, self.id(left), self.id(right));
                self.node(node)
            }
        }
    }

    pub(super) fn folded(&mut self, number: f32, span: Span) -> Operand {
        if number.is_finite() {
            Operand::Constant(number)
        } else {
            self.broken(span, "this has no finite value".into(), None)
        }
    }

    pub(super) fn broken(&mut self, span: Span, message: String, help: Option<String>) -> Operand {
        let problem = self.problems.error(span, message);
        if let Some(help) = help {
            problem.help(help);
        }
        Operand::Broken
    }

    pub(super) fn id(&mut self, operand: Operand) -> ExprId {
        match operand {
            Operand::Constant(number) => self.intern(Node::Number(number)),
            Operand::Node(id) => id,
            Operand::Broken => self.intern(Node::Number(0.0)),
        }
    }

    pub(super) fn node(&mut self, node: Node) -> Operand {
        Operand::Node(self.intern(node))
    }

    /// The id of an equal node that is already in the table, or else a new one.
    fn intern(&mut self, node: Node) -> ExprId {
        let new = ExprId::from_index(self.data.exprs.len());
        let id = match serde_json::to_vec(&node) {
            Ok(key) if !NodeSummary::of(&node).is_draw => *self.nodes.entry(key).or_insert(new),
            _ => new,
        };
        if id == new {
            self.data.exprs.push(node);
        }
        id
    }

    fn word(&mut self, text: &Text, tree: &Tree, word: &str) -> Operand {
        let span = text.part(tree.bytes.clone());
        let (node, sites) = match (word, word.split_once('.')) {
            ("true", _) => return Operand::Constant(1.0),
            ("false", _) => return Operand::Constant(0.0),
            ("level", _) => (Node::Level, Site::LEVELLED),
            ("stacks", _) => (Node::Stacks, &[Site::Effect][..]),
            ("elapsed", _) => (Node::Elapsed, &[Site::Effect, Site::Ability, Site::Timeline, Site::Spawn][..]),
            ("event.magnitude", _) => (Node::EventMagnitude, Site::RUNNING),
            ("event.level", _) => (Node::EventLevel, Site::RUNNING),
            (_, Some(("caller", name))) => (Node::Caller(self.read_caller(&span.text(name))), Site::LEVELLED),
            (_, Some(("event", _))) => {
                self.problems.unknown(span, "value", word, ["event.magnitude", "event.level"]);
                return Operand::Broken;
            }
            (_, Some(("ext", _))) => {
                return self.broken(span, "an extension is a function".into(), Some(format!("write `{word}()`")));
            }
            (_, Some(_)) => {
                let read = self.attribute_of(text, tree);
                return read
                    .map_or(Operand::Broken, |(role, id)| self.node(Node::Attribute(role, id, Reading::Current)));
            }
            (_, None) => return self.passing_value(word, span),
        };
        if self.only_in(sites, word, span) { self.node(node) } else { Operand::Broken }
    }

    /// `value`, `remaining`, or a `let` name: those that last only while some actions run.
    fn passing_value(&mut self, word: &str, span: Span) -> Operand {
        let is_local = self.scope.locals.iter().any(|local| local.value == word);
        if (is_local || self.scope.value == Some(word)) && self.scope.snapshot_roles.is_some() {
            return self.broken(span, format!("`{word}` has no value yet when a snapshot is taken"), None);
        } else if is_local {
            let id: LocalId = self.find(&span.text(word));
            return self.node(Node::Local(id));
        } else if self.scope.value == Some(word) {
            return self.node(Node::Value);
        }
        let owner = self.scope.cast.first().map_or(ROLES[0].0, String::as_str);
        let help = match word {
            "value" => "it is the amount in an attribute's `on_execute`".to_owned(),
            "remaining" => "it is the time left in an `adjust`; elsewhere write `remaining(role, 'effect')`".to_owned(),
            _ if self.is_role(word) => format!("it is an entity: read an attribute of it, as in `{word}.health`"),
            _ if self.names.attributes.index(word).is_some() => format!("say whose it is, as in `{owner}.{word}`"),
            _ if self.names.locals.index(word).is_some() => "no `let` sets it before this point".to_owned(),
            _ => {
                let locals = self.scope.locals.iter().map(|local| local.as_str());
                let help = self.problems.suggest(word, locals.chain(VALUES).chain(["infinite", "tick"]));
                let help = help.filter(|help| help.starts_with("did") && !help.contains(&format!("`{word}`")));
                return self.broken(span, format!("unknown name `{word}`"), help);
            }
        };
        self.broken(span, format!("`{word}` has no value here"), Some(help))
    }

    /// Reads `role.attribute`.
    pub(super) fn attribute_of(&mut self, text: &Text, tree: &Tree) -> Option<(Role, AttributeId)> {
        let bytes = tree.bytes.clone();
        let Kind::Word(word) = &tree.kind else { return self.no_attribute(text, tree) };
        let Some((role, attribute)) = word.split_once('.') else { return self.no_attribute(text, tree) };
        let dot = bytes.start + role.len();
        let role = self.role(&text.part(bytes.start..dot).text(role));
        if role == Role::Nobody {
            return None;
        }
        Some((role, self.find(&text.part(dot + 1..bytes.end).text(attribute))))
    }

    fn no_attribute<T>(&mut self, text: &Text, tree: &Tree) -> Option<T> {
        self.problems.error(text.part(tree.bytes.clone()), "expected someone's attribute, such as `self.health`");
        None
    }

    fn read_caller(&mut self, name: &Text) -> CallerId {
        self.require_word(name);
        let id = self.mention(name);
        self.mark_used(id);
        id
    }
}
