//! Reading and writing the caller's memory, whose structs may be older or newer than ours.

use std::{
    ffi::{CStr, c_char},
    mem, ptr, slice,
};

use crate::{Bytes, Result, result::Fallible};

/// No struct will be this large, so such a size was never set.
const STRUCT_MAX: usize = 4096;

/// What can be handed to C.
///
/// # Safety
/// It has no padding, and all zeroes is a valid value. If it is `SIZED`, it begins with its size as a `u32`.
pub(crate) unsafe trait Output: Sized {
    const SIZED: bool = false;

    fn zeroed() -> Self {
        // SAFETY: the trait promises it.
        unsafe { mem::zeroed() }
    }
}

// SAFETY: a number, which may be 0.
unsafe impl Output for u32 {}
// SAFETY: a number, which may be 0.
unsafe impl Output for f32 {}
// SAFETY: a pointer, which may be null.
unsafe impl Output for *const c_char {}
// SAFETY: a pointer and a number of the same width.
unsafe impl Output for Bytes {}

/// A checked place for an output.
pub(crate) struct Place<T> {
    start: *mut T,
    size: usize,
}

impl<T: Output> Place<T> {
    /// `start` must be null, or stay writable for as many bytes as it says that it has.
    pub unsafe fn new(start: *mut T) -> Fallible<Self> {
        // SAFETY: the caller promises it.
        Ok(Self { start, size: unsafe { size_at(start, "the output") }? })
    }

    /// Writes the fields that both sides know, and zeroes the rest. The caller's `size` stays, for the next call.
    pub fn fill(self, value: Option<T>) {
        let value = value.unwrap_or_else(T::zeroed);
        let first = if T::SIZED { size_of::<u32>() } else { 0 };
        let shared = self.size.min(size_of::<T>());
        let from = ptr::from_ref(&value).cast::<u8>();
        let to = self.start.cast::<u8>();
        // SAFETY: `first <= shared <= self.size`, which `new` was promised, and `shared` is within `value`.
        unsafe {
            ptr::copy_nonoverlapping(from.add(first), to.add(first), shared - first);
            to.add(shared).write_bytes(0, self.size - shared);
        }
    }
}

/// Reads a struct, for which any bits must be valid. Fields that the caller lacks are 0. Fields that we lack must be,
/// because to ignore a setting could be to ignore a safeguard.
pub(crate) unsafe fn structure<T: Output>(start: *const T, name: &str) -> Fallible<T> {
    let mut value = T::zeroed();
    // SAFETY: the caller's struct has `size` bytes, and no more than fit are copied into `value`.
    let unknown = unsafe {
        let size = size_at(start, name)?;
        let shared = size.min(size_of::<T>());
        ptr::copy_nonoverlapping(start.cast::<u8>(), ptr::from_mut(&mut value).cast(), shared);
        slice::from_raw_parts(start.cast::<u8>().add(shared), size - shared)
    };
    if unknown.iter().any(|&byte| byte != 0) {
        return Err(Result::BadSize.because(format_args!("{name} sets a field that this library is too old to know")));
    }
    Ok(value)
}

/// Reads text that must be there.
pub(crate) unsafe fn text<'a>(start: *const c_char, name: &str) -> Fallible<&'a str> {
    if start.is_null() {
        return Err(Result::BadArgument.because(format_args!("{name} is null")));
    }
    // SAFETY: the caller's text ends in NUL, and outlives the call.
    let text = unsafe { CStr::from_ptr(start) };
    text.to_str().map_err(|_| Result::BadArgument.because(format_args!("{name} is not UTF-8")))
}

/// Reads text that may be null or empty.
pub(crate) unsafe fn optional_text<'a>(start: *const c_char, name: &str) -> Fallible<Option<&'a str>> {
    // SAFETY: the caller's text ends in NUL, and outlives the call.
    let text = if start.is_null() { "" } else { unsafe { text(start, name) }? };
    Ok(Some(text).filter(|text| !text.is_empty()))
}

/// Reads bytes, which may be null if there are none.
pub(crate) unsafe fn bytes<'a>(start: *const u8, length: usize, name: &str) -> Fallible<&'a [u8]> {
    match length {
        0 => Ok(&[]),
        _ if start.is_null() => Err(Result::BadArgument.because(format_args!("{name} is null, but has a length"))),
        _ if isize::try_from(length).is_err() => {
            Err(Result::BadArgument.because(format_args!("{name} has a negative length")))
        }
        // SAFETY: the caller has that many bytes there, and they outlive the call.
        _ => Ok(unsafe { slice::from_raw_parts(start, length) }),
    }
}

unsafe fn size_at<T: Output>(start: *const T, name: &str) -> Fallible<usize> {
    if start.is_null() {
        return Err(Result::BadArgument.because(format_args!("{name} is null")));
    }
    if !T::SIZED {
        return Ok(size_of::<T>());
    }
    // SAFETY: every version of the struct begins with its size.
    let size = unsafe { start.cast::<u32>().read_unaligned() } as usize;
    // A size that is not a multiple of the alignment could cut a pointer in two.
    if !(8..=STRUCT_MAX).contains(&size) || !size.is_multiple_of(align_of::<T>()) {
        return Err(Result::BadSize.because(format_args!("{name} has a size of {size}: set it to the struct's sizeof")));
    }
    Ok(size)
}
