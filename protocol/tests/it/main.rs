//! The protocol through its real encoders and decoders, with no world behind them.

mod budget;
mod commands;
mod control;
mod convergence;
mod garbage;
mod link;
mod motion;
mod owner;
mod states;
