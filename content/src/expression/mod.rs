//! The grammar of expressions. What their names mean is the compiler's business.

mod parse;
mod token;

use std::ops::Range;

use portent_sim::internal::{Binary, Unary};

pub use self::{parse::parse, token::is_word};

/// An expression, or a part of one. It is never deeper or larger than the simulation allows.
#[derive(Debug)]
pub struct Tree<'a> {
    pub kind: Kind<'a>,
    /// Where it is in the text.
    pub bytes: Range<usize>,
    depth: usize,
}

#[derive(Debug)]
pub enum Kind<'a> {
    /// A time is in seconds.
    Number(f32),
    Quoted(&'a str),
    /// It may have dots in it.
    Word(&'a str),
    Call(&'a str, Vec<Tree<'a>>),
    Unary(Unary, Box<Tree<'a>>),
    Binary(Binary, Box<[Tree<'a>; 2]>),
}

/// Why some text is not an expression.
#[derive(Debug)]
pub struct Mistake {
    pub bytes: Range<usize>,
    pub message: String,
    pub help: Option<&'static str>,
}

impl Mistake {
    fn new(bytes: Range<usize>, message: impl Into<String>) -> Self {
        Self { bytes, message: message.into(), help: None }
    }

    fn help(self, help: &'static str) -> Self {
        Self { help: Some(help), ..self }
    }
}
