//! Runs a room's code so that its log lines name the room, and its panics end nothing else.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use tracing::{Span, span::Entered};

#[derive(Clone)]
pub(super) struct RoomScope {
    name: Arc<str>,
    span: Span,
}

impl RoomScope {
    pub fn new(name: &Arc<str>) -> Self {
        // It has the highest level, so that every filter which lets a line through also keeps its span. Its field is
        // not `name`, because JSON logs have the span's own name under that key.
        let span = tracing::error_span!(parent: None, "room", room = &**name);
        Self { name: Arc::clone(name), span }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Until the guard is dropped, every line names the room.
    pub fn enter(&self) -> Entered<'_> {
        self.span.enter()
    }

    /// Runs `call` in the room's span. None if it panics.
    pub fn run<T>(&self, call: impl FnOnce() -> T) -> Option<T> {
        let _entered = self.enter();
        self.run_without_span(call)
    }

    /// As [`Self::run`], for a call that logs nothing and is made for each packet.
    pub fn run_without_span<T>(&self, call: impl FnOnce() -> T) -> Option<T> {
        // Rooms share nothing that they can change, so one that is never used again leaves nothing broken behind.
        let result = catch_unwind(AssertUnwindSafe(call));
        if let Err(panic) = &result {
            let _entered = self.enter();
            let message = panic.downcast_ref::<&str>().copied().or_else(|| Some(panic.downcast_ref::<String>()?));
            tracing::error!(room = self.name(), panic = message, "a room panicked");
        }
        result.ok()
    }
}
