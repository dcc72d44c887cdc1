//! Where the hub, the graph engine and the models meet.
//!
//! A [`Call`] is a tool call inside a run: recorded, approved if need be, and never sent twice if
//! it is a write. [`agent_graph`] builds the agent, a graph of a [model node](model_node) and a
//! [tool node](tool_node) over a [conversation]. [`declared_graph`] builds the graphs that a config
//! declares. A model may also call its tools from a script, which is [`code`]. The app's own nodes, tools and hooks reach all this through an [`AppContext`].
//!
//! Start reading at [`tool_loop`], and then [`call`].

mod app;
mod approval;
mod audit;
mod call;
mod code;
mod conversation;
mod declared;
mod effects;
mod event;
mod handoff;
mod large;
mod listener;
mod model_call;
mod model_node;
mod model_request;
mod nodes;
mod options;
mod output;
mod question;
mod reminder;
mod rewind;
mod schema;
mod settings;
mod shown;
mod summary;
mod supplied;
mod system;
mod team;
mod telemetry;
mod template;
mod thread_prompt;
mod tool_loop;
mod tool_node;
mod tools;

pub use app::{AppContext, Services};
pub use audit::audit;
pub use call::Call;
pub use declared::{check_declarations, declared_graph};
pub use question::{graph_builder, is_about_a_call};
pub use supplied::{Supplied, SuppliedFunction};
pub use tool_loop::agent_graph;

typescript!(
    "agent.ts",
    imports: r#"import type { ElicitRequest, ToolResult } from "../mcp.ts";
import type { ErrorData } from "./error.ts";
import type { Usage } from "./model.ts";"#,
    [
        event::AgentEvent,
        question::ApprovalQuestion,
        question::ToolQuestion,
        question::ElicitationQuestion,
        question::LoginQuestion,
        model_request::Purpose,
        model_call::UsageReport,
        audit::EntryType,
        audit::Outcome,
        audit::Entry
    ]
);
