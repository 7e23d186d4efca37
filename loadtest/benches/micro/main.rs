//! Microbenchmarks, on the arena: `cargo bench -p portent-loadtest`.

mod encoding;
mod lab;
mod prediction;
mod room;
mod simulation;

fn main() {
    divan::main();
}
