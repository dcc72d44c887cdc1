//! `run_code`: a caller's script, which runs as an [agent](super::agents) does, in a thread of its own.

use crate::{
    error::Result,
    gateway::exchange::Exchange,
    hub::code_tool::{self, RUN_CODE},
    json::{Json, Object},
};

pub fn describe() -> Object {
    object! {
        "name": RUN_CODE,
        "description": code_tool::description(true),
        "inputSchema": code_tool::schema(),
    }
}

impl Exchange {
    pub(super) fn is_for_scripts(&self, name: &str) -> bool {
        self.gateway.options.code && name == RUN_CODE
    }

    /// What the script's graph is given. It can call only the tools that the caller could.
    pub(super) async fn script_input(&self, arguments: &Json) -> Result<Object> {
        let missing = || error!(InvalidArguments, "\"code\" must be a string");
        let code = arguments.fields().string("code").ok_or_else(missing)?;
        let mut input = object! { "code": code, "route": self.caller.route };
        if self.caller.delegate.restricts() {
            let tools = self.caller.hub.tools(&self.caller.filter()).await?;
            let tools = self.usable(tools).await;
            input.set(
                "tools",
                &Vec::from_iter(tools.iter().map(|tool| &tool.name)),
            );
        }
        Ok(input)
    }
}
