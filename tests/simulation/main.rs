//! The core on a simulated host: a virtual clock, seeded faults, and a process that can die at any boundary.

mod bytes;
mod crashes;
mod fleet;
mod host;
mod policies;
mod server;
mod store;
mod timing;
