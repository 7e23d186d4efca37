//! What only Rust can do or see of a world. The rules that a scenario can show are tested as scenarios, in the devkit.

mod allocation;
mod calls;
mod cascades;
mod determinism;
mod extensions;
mod fixture;
mod hooks;
mod life_cycle;
mod restoring;
mod reviews;
mod validation;
mod visibility;
mod work;
