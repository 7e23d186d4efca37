//! Asks the processor for memory that is about to be used.
//!
//! By the time that a room or a client runs again, its data has left the cache. Code that finds it line by line waits for
//! each in turn, which is most of the cost of a tick. Lines that are asked for together arrive together.

use std::collections::VecDeque;

const LINE_BYTES: usize = 64;
/// The most that is fetched of one value. The processor follows a walk through a longer one by itself.
const BYTES_MAX: usize = 8 * 1024;
/// The second level of the cache, which holds far more than the first and takes more requests at once.
const LEVEL: i32 = 1;

/// Fetches `value` itself, and nothing that it points to. It is a hint, with no effect but on speed.
#[inline]
pub fn prefetch<T: ?Sized>(value: &T) {
    let size = size_of_val(value).min(BYTES_MAX);
    if size == 0 {
        return;
    }
    let start = std::ptr::from_ref(value).cast::<u8>();
    let mut line = start.map_addr(|address| address - address % LINE_BYTES);
    while line < start.wrapping_add(size) {
        branches::prefetch_read_data::<u8, LEVEL>(line);
        line = line.wrapping_add(LINE_BYTES);
    }
}

/// Fetches the items of a queue.
#[inline]
pub fn prefetch_deque<T>(items: &VecDeque<T>) {
    prefetch_newest(items, usize::MAX);
}

/// Fetches the last `count` items of a queue.
#[inline]
pub fn prefetch_newest<T>(items: &VecDeque<T>, count: usize) {
    let (older, newer) = items.as_slices();
    prefetch(&newer[newer.len().saturating_sub(count)..]);
    prefetch(&older[items.len().saturating_sub(count).min(older.len())..]);
}
