//! The loader, tested as its users meet it: files in, and rules or a report out.

mod cycles;
mod definitions;
mod errors;
mod expressions;
mod files;
mod folder;
mod limits;
mod manual;
mod meshes;
mod notes;
mod robustness;
mod scenarios;
mod tools;
mod unreal;
mod warnings;
