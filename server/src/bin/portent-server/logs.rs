//! Logs on standard error.

use std::io::{self, IsTerminal};

use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{EnvFilter, filter::LevelFilter};

use crate::{Result, options::LogFormat};

/// Lines that may wait for a slow reader. More are dropped, because a tick must not wait.
const LINES_MAX: usize = 4_096;

/// Logs until the guard is dropped, which writes what is left.
pub fn start(filter: &str, format: LogFormat) -> Result<WorkerGuard> {
    let filter = parse(filter).map_err(|error| format!("invalid value {filter:?} for --log: {error}"))?;
    let (writer, guard) = NonBlockingBuilder::default().buffered_lines_limit(LINES_MAX).finish(io::stderr());
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(writer);
    match format {
        LogFormat::Text => logs.with_ansi(io::stderr().is_terminal()).with_target(false).init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
    std::panic::set_hook(Box::new(|panic| {
        let backtrace = std::backtrace::Backtrace::capture();
        tracing::error!(panic = panic.to_string(), backtrace = backtrace.to_string(), "a thread panicked");
    }));
    Ok(guard)
}

/// A bare word that is no level would be taken for the name of a module, and silence all others.
fn parse(filter: &str) -> Result<EnvFilter> {
    let is_mistyped = |word: &&str| !word.contains('=') && (word.is_empty() || word.parse::<LevelFilter>().is_err());
    match filter.split(',').find(is_mistyped) {
        Some(word) => Err(format!("{word:?} is none of off, error, warn, info, debug and trace").into()),
        None => Ok(EnvFilter::try_new(filter)?),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_mistyped_level_is_refused() {
        let accepted = ["warn,portent_server=debug", "INFO", "warning", ""].map(|filter| super::parse(filter).is_ok());
        assert_eq!(accepted, [true, true, false, false]);
    }
}
