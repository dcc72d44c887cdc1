//! An agent's side of the [pair of tools](crate::hub::search_tools) that stands in for a long list.

use std::rc::Rc;

use futures::FutureExt;

use super::{Agent, Body, Local, offer, text_result};
use crate::{
    error::Result,
    hub::{
        CatalogTool,
        search_tools::{self, CALL, SEARCH, Search},
    },
    json::Json,
    model::ToolCall,
};

pub fn search_offers(entries: &[Rc<CatalogTool>]) -> [Json; 2] {
    search_tools::definitions(entries)
        .map(|tool| offer(tool.name, Some(&tool.description), &tool.input_schema))
}

/// Turns a call of [`CALL`] into the call that it holds.
pub fn unwrap(call: &mut ToolCall) -> Result<()> {
    (call.name, call.arguments) = search_tools::inner_call(&call.arguments)?;
    // With no schema to go by, models often write the object as a string.
    *call = call.mended();
    Ok(())
}

/// What a call comes to, even by way of [`CALL`]. One that cannot be unwrapped stays as it is.
pub fn real_call(call: &ToolCall) -> ToolCall {
    let mut real = call.clone();
    if real.name == CALL && unwrap(&mut real).is_err() {
        return call.clone();
    }
    real
}

impl Agent {
    pub(in crate::agent) fn search_tool(self: &Rc<Self>, name: &str) -> Option<Rc<Local>> {
        let (agent, filter) = (
            self.clone(),
            self.filter.clone().filter(|_| name == SEARCH)?,
        );
        let body = Body::Function(Rc::new(move |arguments, _| {
            let (agent, filter, asked) = (agent.clone(), filter.clone(), Search::read(&arguments));
            async move {
                let found = agent.hub.search(&asked.query, &filter, asked.limit).await?;
                let instructions = Some(agent.instructions(&found)).filter(|all| !all.is_empty());
                let report = search_tools::report(&found, instructions.as_ref().map(Json::of));
                Ok(text_result(&report.into_text()))
            }
            .boxed_local()
        }));
        let schema = search_tools::search_schema();
        Some(Rc::new(Local::built_in(SEARCH, "", schema, body)))
    }
}
