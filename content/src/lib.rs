//! Loads Portent game files into rules, with diagnostics.
