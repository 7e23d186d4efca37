//! The SDK against the real server over real QUIC, and the load test as its users run it.

mod bad_links;
#[cfg(target_os = "linux")]
mod benchmarks;
mod binary;
mod congestion;
mod goodbyes;
mod joining;
mod light;
mod prediction;
mod rig;
mod shards;
mod trust;
