//! The system calls that no library here wraps.

#![allow(unsafe_code)]

use std::{
    io, mem,
    net::{IpAddr, UdpSocket},
    os::fd::AsRawFd,
    time::Duration,
};

use smallvec::SmallVec;
use socket2::SockAddr;

use super::packet::Outbound;

/// Packets in one system call. Their headers fit on the stack.
const BATCH: usize = 32;

/// Sends with one `sendmmsg` for many packets, and says how many were not sent. (quinn-udp batches only packets to
/// one peer, and a tick has one packet for each of many.)
pub(super) fn send_batches<'a>(socket: &UdpSocket, mut packets: impl Iterator<Item = Outbound<'a>>) -> usize {
    let mut failed = 0;
    loop {
        let mut parts: SmallVec<[Parts; BATCH]> = packets.by_ref().take(BATCH).map(Parts::new).collect();
        if parts.is_empty() {
            return failed;
        }
        let mut headers: SmallVec<[libc::mmsghdr; BATCH]> = parts.iter_mut().map(Parts::header).collect();
        let mut rest = &mut headers[..];
        while !rest.is_empty() {
            // SAFETY: the headers point into `parts` and the packets, which neither move nor end before the call does.
            let sent = unsafe { libc::sendmmsg(socket.as_raw_fd(), rest.as_mut_ptr(), rest.len() as _, 0) };
            if sent > 0 {
                rest = &mut rest[sent as usize..];
            } else if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                // An error is always about the first packet.
                failed += 1;
                rest = &mut rest[1..];
            }
        }
    }
}

/// The processor time that this thread has used.
pub(super) fn thread_cpu_time() -> Duration {
    let mut time = libc::timespec::default();
    // SAFETY: `time` is valid to write to. If the call fails, it stays zero.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// What one message's header points to.
struct Parts {
    to: SockAddr,
    bytes: libc::iovec,
    source: Option<Source>,
}

/// The control message that picks a source address. A header's size is a multiple of the alignment of control data,
/// so `repr(C)` puts the data where `CMSG_DATA` does.
#[repr(C)]
struct Source {
    header: libc::cmsghdr,
    data: SourceData,
}

#[repr(C)]
union SourceData {
    v4: libc::in_pktinfo,
    v6: libc::in6_pktinfo,
}

impl Parts {
    fn new(Outbound { to, from, bytes }: Outbound<'_>) -> Self {
        let bytes = libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
        Self { to: to.into(), bytes, source: from.map(Source::new) }
    }

    fn header(&mut self) -> libc::mmsghdr {
        // SAFETY: it is a C struct of integers and pointers, for which zero means "none".
        let mut header: libc::mmsghdr = unsafe { mem::zeroed() };
        let message = &mut header.msg_hdr;
        message.msg_name = self.to.as_ptr().cast_mut().cast();
        message.msg_namelen = self.to.len();
        message.msg_iov = &raw mut self.bytes;
        message.msg_iovlen = 1;
        if let Some(source) = &mut self.source {
            message.msg_controllen = source.header.cmsg_len as _;
            message.msg_control = (source as *mut Source).cast();
        }
        header
    }
}

impl Source {
    fn new(address: IpAddr) -> Self {
        // SAFETY: it is a C struct of integers.
        let mut source: Self = unsafe { mem::zeroed() };
        let (level, kind, size) = match address {
            IpAddr::V4(address) => {
                source.data.v4.ipi_spec_dst.s_addr = u32::from_ne_bytes(address.octets());
                (libc::IPPROTO_IP, libc::IP_PKTINFO, size_of::<libc::in_pktinfo>())
            }
            IpAddr::V6(address) => {
                source.data.v6.ipi6_addr.s6_addr = address.octets();
                (libc::IPPROTO_IPV6, libc::IPV6_PKTINFO, size_of::<libc::in6_pktinfo>())
            }
        };
        source.header.cmsg_level = level;
        source.header.cmsg_type = kind;
        source.header.cmsg_len = (mem::offset_of!(Self, data) + size) as _;
        source
    }
}
