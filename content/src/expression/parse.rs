//! Builds the tree of an expression, by precedence climbing.

use std::ops::Range;

use portent_sim::internal::{Binary, Unary, limits::NESTING};

use super::{
    Kind, Mistake, Tree,
    token::{Token, tokens},
};

pub fn parse(text: &str) -> Result<Tree<'_>, Mistake> {
    let mut parser = Parser { text, tokens: tokens(text)?, next: 0, nesting: 0 };
    let tree = parser.expression(Binding::Loosest)?;
    match parser.peek() {
        Token::End => Ok(tree),
        Token::Sign(",") => Err(parser.expected("an operator").help("a fraction takes a point, as in 1.5")),
        _ => Err(parser.expected("an operator")),
    }
}

/// How tightly an operator holds its operands.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Loosest,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Negation,
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    next: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    /// Takes operators that bind more tightly than `floor`.
    fn expression(&mut self, floor: Binding) -> Result<Tree<'a>, Mistake> {
        self.nesting += 1;
        if self.nesting > NESTING {
            return Err(too_deep(self.bytes()));
        }
        let mut left = self.operand()?;
        let mut compared = false;
        while let Some((operator, binding)) = infix(self.peek()).filter(|found| found.1 > floor) {
            if compared && binding == Binding::Comparison {
                return Err(Mistake::new(self.bytes(), "comparisons do not chain").help("join two with `and`"));
            }
            compared = binding == Binding::Comparison;
            self.next += 1;
            let start = left.bytes.start;
            let right = self.expression(binding)?;
            left = self.tree(start, Kind::Binary(operator, Box::new([left, right])))?;
        }
        self.nesting -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Tree<'a>, Mistake> {
        let token = self.peek();
        let start = self.bytes().start;
        if matches!(token, Token::End) || matches!(token, Token::Sign(sign) if !["(", "-", "+", "not"].contains(&sign))
        {
            return Err(self.expected("a value"));
        }
        self.next += 1;
        let kind = match token {
            Token::Number(number) => Kind::Number(number),
            Token::Quoted(text) => Kind::Quoted(text),
            Token::Word(name) if self.eat("(") => Kind::Call(name, self.arguments()?),
            Token::Word(name) => Kind::Word(name),
            Token::Sign("-") => Kind::Unary(Unary::Negate, Box::new(self.expression(Binding::Negation)?)),
            Token::Sign("not") => Kind::Unary(Unary::Not, Box::new(self.expression(Binding::Not)?)),
            Token::Sign("+") => return self.expression(Binding::Negation),
            _ => {
                let inner = self.expression(Binding::Loosest)?;
                return if self.eat(")") { Ok(inner) } else { Err(self.expected("`)`")) };
            }
        };
        self.tree(start, kind)
    }

    fn arguments(&mut self) -> Result<Vec<Tree<'a>>, Mistake> {
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            arguments.push(self.expression(Binding::Loosest)?);
        }
        Ok(arguments)
    }

    /// The tree that runs from `start` to the last token taken.
    fn tree(&self, start: usize, kind: Kind<'a>) -> Result<Tree<'a>, Mistake> {
        let deepest = |trees: &[Tree]| trees.iter().map(|tree| tree.depth).max().unwrap_or(0);
        let depth = match &kind {
            Kind::Number(_) | Kind::Quoted(_) | Kind::Word(_) => 1,
            Kind::Unary(_, operand) => 1 + operand.depth,
            Kind::Binary(_, operands) => 1 + deepest(&operands[..]),
            Kind::Call("clamp", arguments) => 2 + deepest(arguments), // It compiles to a `min` of a `max`.
            Kind::Call(_, arguments) => 1 + deepest(arguments),
        };
        let bytes = start..self.tokens[self.next - 1].1.end;
        if depth > NESTING { Err(too_deep(bytes)) } else { Ok(Tree { kind, bytes, depth }) }
    }

    fn eat(&mut self, sign: &str) -> bool {
        let found = self.peek() == Token::Sign(sign);
        self.next += usize::from(found);
        found
    }

    fn peek(&self) -> Token<'a> {
        self.tokens[self.next].0
    }

    fn bytes(&self) -> Range<usize> {
        self.tokens[self.next].1.clone()
    }

    fn expected(&self, what: &str) -> Mistake {
        match &self.text[self.bytes()] {
            "" => Mistake::new(self.bytes(), format!("expected {what}, but the expression ends")),
            found => Mistake::new(self.bytes(), format!("expected {what}, found `{found}`")),
        }
    }
}

fn infix(token: Token) -> Option<(Binary, Binding)> {
    let Token::Sign(sign) = token else { return None };
    Some(match sign {
        "or" => (Binary::Or, Binding::Or),
        "and" => (Binary::And, Binding::And),
        "<" => (Binary::Less, Binding::Comparison),
        "<=" => (Binary::LessOrEqual, Binding::Comparison),
        ">" => (Binary::Greater, Binding::Comparison),
        ">=" => (Binary::GreaterOrEqual, Binding::Comparison),
        "==" => (Binary::Equal, Binding::Comparison),
        "!=" => (Binary::NotEqual, Binding::Comparison),
        "+" => (Binary::Add, Binding::Sum),
        "-" => (Binary::Subtract, Binding::Sum),
        "*" => (Binary::Multiply, Binding::Product),
        "/" => (Binary::Divide, Binding::Product),
        _ => return None,
    })
}

fn too_deep(bytes: Range<usize>) -> Mistake {
    Mistake::new(bytes, format!("this nests deeper than the limit of {NESTING}")).help("name a part of it with `let`")
}
