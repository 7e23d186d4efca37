//! Portent's load test and benchmarks.
