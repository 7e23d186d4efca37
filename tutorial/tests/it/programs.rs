//! The two programs, over QUIC on loopback.

use std::{
    io::{BufRead, BufReader, read_to_string},
    process::{Child, ChildStdout, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

/// A match takes a few seconds. This only keeps a broken one from hanging the test.
const PATIENCE: Duration = Duration::from_secs(90);

#[test]
fn two_clients_play_a_match_that_one_of_them_wins() {
    let mut server = Program::start(env!("CARGO_BIN_EXE_hill-server"), "127.0.0.1:0");
    let announced = BufReader::new(server.output()).lines().next().unwrap().unwrap();
    let address = announced.strip_prefix("listening on ").unwrap();

    let clients = [(); 2].map(|()| Program::start(env!("CARGO_BIN_EXE_hill-client"), address));
    let mut said = clients.map(Program::finish);
    said.sort();
    assert_eq!(said, ["you lose\n", "you win\n"]);
}

/// A process that does not outlive the test.
struct Program(Child);

impl Program {
    fn start(path: &str, address: &str) -> Self {
        Self(Command::new(path).arg(address).stdout(Stdio::piped()).spawn().unwrap())
    }

    fn output(&mut self) -> &mut ChildStdout {
        self.0.stdout.as_mut().unwrap()
    }

    fn finish(mut self) -> String {
        let start = Instant::now();
        while self.0.try_wait().unwrap().is_none() {
            assert!(start.elapsed() < PATIENCE, "the match did not end");
            sleep(Duration::from_millis(50));
        }
        assert!(self.0.wait().unwrap().success());
        read_to_string(self.output()).unwrap()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
