//! What the system says of this process, and the calls that no library here wraps. Off Linux it says nothing, and
//! packets go one at a time.

use std::{fs, net::UdpSocket, time::Duration};

use bytes::BytesMut;

#[cfg(target_os = "linux")]
use self::linux as os;
#[cfg(not(target_os = "linux"))]
use self::portable as os;

/// Whose processor time is meant.
#[derive(Clone, Copy)]
pub enum CpuClock {
    Process,
    Thread,
}

/// The processor time used so far.
pub fn cpu_time(owner: CpuClock) -> Option<Duration> {
    os::cpu_time(owner)
}

/// This process's resident memory.
pub fn memory_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.split_whitespace().next()?;
    Some(kilobytes.parse::<u64>().ok()? * 1024)
}

/// Moves this process's memory onto huge pages, where the system can. Thousands of bots touch far more pages than the
/// processor keeps the addresses of, and to look those up again takes an eighth of their time.
pub fn use_huge_pages() {
    os::use_huge_pages();
}

/// Sends on a connected socket. A packet that the system does not take is lost.
pub fn send_all(socket: &UdpSocket, packets: &[BytesMut]) {
    os::send_all(socket, packets);
}

/// Packets that reached a socket while its buffer was full.
pub fn overflowed(socket: &UdpSocket) -> u64 {
    os::overflowed(socket)
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "system calls")]
mod linux {
    use std::{mem, os::fd::AsRawFd, ptr};

    use super::*;

    /// Packets in one system call. Their headers are on the stack.
    const BATCH: usize = 32;

    pub fn cpu_time(owner: CpuClock) -> Option<Duration> {
        let clock = match owner {
            CpuClock::Process => libc::CLOCK_PROCESS_CPUTIME_ID,
            CpuClock::Thread => libc::CLOCK_THREAD_CPUTIME_ID,
        };
        let mut time = libc::timespec::default();
        // SAFETY: `time` is valid to write to.
        let result = unsafe { libc::clock_gettime(clock, &raw mut time) };
        (result == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }

    pub fn use_huge_pages() {
        /// Since Linux 6.1. An earlier one refuses it.
        const MADV_COLLAPSE: libc::c_int = 25;

        let heap = |line: &str| {
            let fields: Vec<_> = line.split_whitespace().collect();
            let ([range, "rw-p", _, _, _] | [range, "rw-p", _, _, _, "[heap]"]) = fields[..] else { return None };
            let (start, end) = range.split_once('-')?;
            Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
        };
        for range in fs::read_to_string("/proc/self/maps").unwrap_or_default().lines().filter_map(heap) {
            // SAFETY: this advice changes how memory is backed, and never what it holds or whether it is mapped.
            unsafe { libc::madvise(ptr::without_provenance_mut(range.start), range.len(), MADV_COLLAPSE) };
        }
    }

    pub fn send_all(socket: &UdpSocket, mut packets: &[BytesMut]) {
        while !packets.is_empty() {
            let mut parts = [libc::iovec { iov_base: ptr::null_mut(), iov_len: 0 }; BATCH];
            // SAFETY: they are C structs of integers and pointers, for which zero means "none".
            let mut headers: [libc::mmsghdr; BATCH] = unsafe { mem::zeroed() };
            for ((header, part), packet) in headers.iter_mut().zip(&mut parts).zip(packets) {
                *part = libc::iovec { iov_base: packet.as_ptr().cast_mut().cast(), iov_len: packet.len() };
                header.msg_hdr.msg_iov = part;
                header.msg_hdr.msg_iovlen = 1;
            }
            let count = packets.len().min(BATCH);
            // SAFETY: the first `count` headers point to `parts`, and those to packets, which all outlive the call.
            let sent = unsafe { libc::sendmmsg(socket.as_raw_fd(), headers.as_mut_ptr(), count as _, 0) };
            // An error means that the first packet was not taken, so that one is skipped.
            packets = &packets[sent.max(1) as usize..];
        }
    }

    pub fn overflowed(socket: &UdpSocket) -> u64 {
        const DROPS: usize = libc::SK_MEMINFO_DROPS as usize;
        let mut counters = [0u32; DROPS + 1];
        let mut length = size_of_val(&counters) as libc::socklen_t;
        let socket = socket.as_raw_fd();
        let out = counters.as_mut_ptr().cast();
        // SAFETY: `out` has `length` bytes to write to. If the call fails, they stay zero.
        unsafe { libc::getsockopt(socket, libc::SOL_SOCKET, libc::SO_MEMINFO, out, &raw mut length) };
        counters[DROPS].into()
    }
}

#[cfg(not(target_os = "linux"))]
mod portable {
    use super::*;

    pub fn cpu_time(_: CpuClock) -> Option<Duration> {
        None
    }

    pub fn use_huge_pages() {}

    pub fn send_all(socket: &UdpSocket, packets: &[BytesMut]) {
        for packet in packets {
            _ = socket.send(packet);
        }
    }

    pub fn overflowed(_: &UdpSocket) -> u64 {
        0
    }
}
