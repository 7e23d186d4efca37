//! Splits an expression into numbers, words, strings and signs.

use std::ops::Range;

use portent_sim::internal::limits::EXPRESSION_NODES;

use super::Mistake;

const SIGNS: [&str; 13] = ["<=", ">=", "==", "!=", "<", ">", "+", "-", "*", "/", "(", ")", ","];
const KEYWORDS: [&str; 3] = ["and", "or", "not"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Number(f32),
    Quoted(&'a str),
    Word(&'a str),
    /// Punctuation, or a keyword.
    Sign(&'a str),
    End,
}

/// The tokens with their places. The last is [`Token::End`].
pub fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, Mistake> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        if tokens.len() == EXPRESSION_NODES {
            return Err(Mistake::new(0..text.len(), format!("this has over the limit of {EXPRESSION_NODES} parts")));
        }
        let (token, length) = token(first, rest)
            .map_err(|mistake| Mistake { bytes: start + mistake.bytes.start..start + mistake.bytes.end, ..mistake })?;
        tokens.push((token, start..start + length));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, text.len()..text.len()));
    Ok(tokens)
}

/// Whether an expression can spell this name.
pub fn is_word(name: &str) -> bool {
    name.starts_with(starts_word)
        && word(name) == name
        && !KEYWORDS.contains(&name)
        && !name.split('.').any(str::is_empty)
}

fn token(first: char, rest: &str) -> Result<(Token<'_>, usize), Mistake> {
    if let Some(sign) = SIGNS.iter().find(|&sign| rest.starts_with(sign)) {
        return Ok((Token::Sign(sign), sign.len()));
    }
    let stray = || Mistake::new(0..first.len_utf8(), format!("unexpected `{first}`"));
    match first {
        '0'..='9' | '.' => number(rest),
        '\'' | '"' => match rest[1..].find(first) {
            Some(length) => Ok((Token::Quoted(&rest[1..=length]), length + 2)),
            None => Err(Mistake::new(0..rest.len(), "this quote is never closed")),
        },
        _ if starts_word(first) => {
            let word = word(rest);
            Ok((if KEYWORDS.contains(&word) { Token::Sign(word) } else { Token::Word(word) }, word.len()))
        }
        '=' => Err(stray().help("compare with `==`")),
        '&' | '|' | '!' => Err(stray().help("write `and`, `or` and `not`")),
        '^' => Err(stray().help("write `pow(x, y)`")),
        '%' => Err(stray().help("write a fraction, such as 0.25 for 25%")),
        '‘' | '’' | '“' | '”' => Err(stray().help("use straight quotes")),
        _ => Err(stray()),
    }
}

fn number(text: &str) -> Result<(Token<'_>, usize), Mistake> {
    let digits = |text: &str| text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.').len();
    let mut end = digits(text);
    if let Some(exponent) = text[end..].strip_prefix(['e', 'E']) {
        let exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        if digits(exponent) > 0 {
            end = text.len() - exponent.len() + digits(exponent);
        }
    }
    let after = text[end..].trim_start();
    let unit = word(after);
    let unit_end = text.len() - after.len() + word(after).len();
    let written = &text[..end];
    let (number, end) = match unit {
        "s" => (written.parse(), unit_end),
        "ms" => (written.parse().map(|millis: f64| (millis / 1000.0) as f32), unit_end),
        _ if !unit.is_empty() && unit_end == end + unit.len() => {
            return Err(Mistake::new(end..unit_end, format!("unknown unit `{unit}`")).help("times take `s` or `ms`"));
        }
        _ => (written.parse(), end),
    };
    match number {
        Ok(number) if number.is_finite() => Ok((Token::Number(number), end)),
        Ok(_) => Err(Mistake::new(0..end, "this number is too large")),
        Err(_) => Err(Mistake::new(0..end, format!("`{written}` is not a number"))),
    }
}

fn starts_word(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn word(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').unwrap_or(text.len())]
}
