//! An agent's side of the [pair of tools](crate::hub::search_tools) that stands in for a long list.

use std::rc::Rc;

use futures::FutureExt;

use super::{Agent, Body, Local, object_schema, offer, text_result};
use crate::{
    error::Result,
    hub::{
        CatalogTool, Filter,
        search_tools::{self, CALL, Definition, Form, SEARCH, Search},
    },
    json::Json,
    model::ToolCall,
};

fn offer_of(tool: Definition) -> Json {
    offer(tool.name, Some(&tool.description), &tool.input_schema)
}

/// What it finds is then called by way of the tool `caller`.
pub fn search_offer(entries: &[Rc<CatalogTool>], caller: &str) -> Json {
    offer_of(search_tools::search_tool(entries, caller))
}

pub fn call_offer() -> Json {
    offer_of(search_tools::call_tool())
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
            let (agent, filter) = (agent.clone(), filter.clone());
            async move { agent.search(&arguments, &filter).await }.boxed_local()
        }));
        // It reads its arguments itself, in any of the forms that they have had.
        let schema = object_schema("{}", &[]);
        Some(Rc::new(Local::built_in(SEARCH, "", schema, body)))
    }

    async fn search(&self, arguments: &Json, filter: &Filter) -> Result<Json> {
        let (Search { queries, limit }, mut lists) = (Search::read(arguments)?, Vec::new());
        for query in &queries {
            lists.push(self.hub.search(query, filter, limit).await?);
        }
        let form = match self.code {
            Some(_) => Form::Signatures,
            None => Form::Schemas,
        };
        let found = search_tools::merged(&lists);
        Ok(text_result(&search_tools::report(
            &found,
            form,
            &self.instructions(&found),
        )))
    }
}
