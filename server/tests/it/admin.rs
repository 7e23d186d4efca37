//! The admin port, when connections or file descriptors are scarce.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use crate::rig::{get, server};

#[test]
fn idle_connections_make_way_for_a_probe() {
    let server = server().admin("127.0.0.1:0".parse().unwrap()).bind().unwrap();
    let admin = server.admin_addr().unwrap();
    let idle: Vec<_> = (0..64).map(|_| TcpStream::connect(admin).unwrap()).collect();
    assert_eq!(get(admin, "/healthz").0, 200);
    assert_eq!((&idle[0]).read(&mut [0]).unwrap(), 0, "the oldest is closed");

    // The newest is still open, so the probe did not wait for their time to run out.
    let mut answer = String::new();
    (&idle[63]).write_all(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    (&idle[63]).read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");
}

#[cfg(target_os = "linux")]
#[test]
fn with_few_file_descriptors_it_starts_whole_or_not_at_all() {
    use std::{
        io::{BufRead, BufReader},
        process::{Command, Stdio},
    };

    let starts = |limit: u32| {
        let flags = "--listen 127.0.0.1:0 --admin 127.0.0.1:0 --workers 1";
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("ulimit -n {limit}; exec \"$0\" {flags}"), env!("CARGO_BIN_EXE_portent-server")]);
        let mut child = crate::binary::Reaped(shell.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let Some(line) = BufReader::new(child.0.stdout.take().unwrap()).lines().nth(2) else {
            assert!(!child.0.wait().unwrap().success());
            return false;
        };
        let admin = line.unwrap().strip_prefix("admin on http://").unwrap().parse().unwrap();
        // Enough to take every descriptor that is left, at the lowest limits.
        for idle in 0..6 {
            let _idle: Vec<_> = (0..idle).map(|_| TcpStream::connect(admin).unwrap()).collect();
            assert_eq!(get(admin, "/healthz").0, 200, "with {limit} descriptors and {idle} idle connections");
        }
        true
    };
    let started: Vec<_> = (8..28).map(starts).collect();
    assert_eq!((started[0], started[19]), (false, true));
}
