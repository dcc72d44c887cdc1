//! Where the hub, the graph engine and the models meet.

mod call;
mod conversation;
mod declared;
mod template;
mod tool_loop;

pub use call::Call;
pub use declared::declared_graph;
pub use tool_loop::agent_graph;
