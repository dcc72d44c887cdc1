//! The core on a simulated host: a virtual clock, seeded faults, and a process that can die at any
//! boundary.

mod bytes;
mod crashes;
mod fleet;
mod host;
mod interpreter;
mod ledger;
mod policies;
mod program;
mod programmed;
mod random_programs;
mod server;
mod shop;
mod store;
mod timing;
mod waits;
