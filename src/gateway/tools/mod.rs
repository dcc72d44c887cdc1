//! Listing tools, and finding what a call is for: one of the [`hub`]'s, one of the [`agents`], a
//! script's [`code`], or one of the gateway's own.

mod agents;
mod approval;
mod code;
mod hub;
mod interrupts;

use std::rc::Rc;

use futures::future::LocalBoxFuture;
pub use interrupts::Asked;

use super::{
    exchange::Exchange,
    failure::{Failure, Outcome, error_result, text_result},
    logins::{LOGIN_TOOL, login_tool},
    rounds::{Round, Step},
};
use crate::{
    error::{Code, Error, Result},
    hub::{
        CatalogTool,
        code_tool::RUN_CODE,
        search_tools::{self, CALL, Definition, Form, SEARCH, Search, is_for_search},
    },
    json::{Json, Object},
    mcp::Listing,
};

/// How many of the best are looked at, if some may be tools that the caller is not to see.
const MAX_CANDIDATES: usize = 1000;

pub fn is_built_in(name: &str) -> bool {
    name == LOGIN_TOOL || name == RUN_CODE || is_for_search(name)
}

enum Listed {
    Own(Object),
    OfHub(Rc<CatalogTool>),
}

/// How a call did not give a result.
enum Fault {
    Protocol(Failure),
    /// It is shown to the model, which may be able to do something about it.
    Tool(Error),
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self::Protocol(failure)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Tool(error)
    }
}

pub fn call(exchange: Rc<Exchange>, round: Round) -> LocalBoxFuture<'static, Outcome<Step>> {
    Box::pin(async move {
        let name = exchange.request.text("name")?;
        let arguments = exchange.request.object("arguments")?;
        let arguments = arguments.unwrap_or_else(|| Object::new().end());
        let is_wrapped = exchange.gateway.options.search && name == CALL;
        let error = match exchange.call_tool(name, arguments, is_wrapped, round).await {
            Ok(step) => return Ok(step),
            Err(Fault::Protocol(failure)) => return Err(failure),
            Err(Fault::Tool(error)) => error,
        };
        // The specification has a protocol error for an unknown tool. Inside `call_tool`, its name is
        // only an argument.
        let is_unknown = matches!(
            error.code,
            Code::UnknownTool | Code::ToolDenied | Code::NameConflict
        );
        if is_unknown && !is_wrapped || Failure::of_server(&error).is_some() {
            return Err(error.into());
        }
        Ok(Step::Done(error_result(
            &exchange.with_login_link(error).await,
        )))
    })
}

impl Exchange {
    fn is_own_tool(&self, name: &str) -> bool {
        let options = &self.gateway.options;
        match name {
            LOGIN_TOOL => true,
            SEARCH => options.search || options.code,
            CALL => options.search,
            name => self.is_for_scripts(name) || self.has_agent(name),
        }
    }

    /// Those that stand in for `tools`, if any do.
    fn stand_ins(&self, tools: &[Rc<CatalogTool>]) -> Vec<Object> {
        let options = &self.gateway.options;
        let describe = |tool: Definition| {
            object! {
                "name": tool.name,
                "description": tool.description,
                "inputSchema": tool.input_schema,
                "annotations": object! { "readOnlyHint": tool.name == SEARCH },
            }
        };
        let search = || {
            describe(search_tools::search_tool(
                tools,
                if options.code { RUN_CODE } else { CALL },
            ))
        };
        let listed = [
            self.is_own_tool(SEARCH).then(search),
            options.search.then(|| describe(search_tools::call_tool())),
            options.code.then(code::describe),
        ];
        listed.into_iter().flatten().collect()
    }

    /// Of `tools`, those that the caller may use and can reach by their names.
    async fn usable(&self, mut tools: Vec<Rc<CatalogTool>>) -> Vec<Rc<CatalogTool>> {
        tools.retain(|tool| !self.is_own_tool(&tool.name));
        self.caller.allowed_tools(tools).await
    }

    pub async fn list_tools(&self) -> Outcome<Object> {
        let tools = self.caller.hub.tools(&self.caller.filter()).await?;
        let mut tools = self.usable(tools).await;
        let mut own = self.agent_tools().await;
        own.extend(login_tool(&self.caller.logged_out().await));
        if self.is_own_tool(SEARCH) {
            own.extend(self.stand_ins(&std::mem::take(&mut tools)));
        }
        let all = (own.into_iter().map(Listed::Own)).chain(tools.into_iter().map(Listed::OfHub));
        self.page(
            Listing::Tools,
            &all.collect::<Vec<_>>(),
            |listed| match listed {
                Listed::Own(tool) => tool.clone(),
                Listed::OfHub(tool) => hub::describe(tool, self.request.era),
            },
        )
    }

    async fn call_tool(
        &self,
        name: String,
        arguments: Json,
        is_wrapped: bool,
        round: Round,
    ) -> Result<Step, Fault> {
        let (name, arguments) = match is_wrapped {
            true => unwrapped(&arguments)?,
            false => (name, arguments),
        };
        Ok(match name.as_str() {
            LOGIN_TOOL => Step::Done(self.call_login_tool(&arguments).await?),
            SEARCH if self.is_own_tool(SEARCH) => Step::Done(self.search(&arguments).await?),
            name if self.has_agent(name) || self.is_for_scripts(name) => {
                self.call_agent(name, &arguments, round).await?
            }
            name => {
                let tool = self.find_tool(name).await?;
                if !is_wrapped {
                    self.check_mirrored_arguments(&tool, &arguments)?;
                }
                self.call_on_hub(&tool, &arguments, round).await?
            }
        })
    }

    async fn search(&self, arguments: &Json) -> Result<Json> {
        let (caller, Search { queries, limit }) = (&self.caller, Search::read(arguments)?);
        let wanted = match caller.delegate.restricts() {
            true => MAX_CANDIDATES,
            false => limit,
        };
        let mut lists = Vec::new();
        for query in &queries {
            let found = caller.hub.search(query, &caller.filter(), wanted).await?;
            lists.push(self.usable(found).await.into_iter().take(limit).collect());
        }
        let form = match self.gateway.options.code {
            true => Form::Signatures,
            false => Form::Schemas,
        };
        let report = search_tools::report(&search_tools::merged(&lists), form, &[]);
        Ok(text_result(&report).end())
    }
}

fn unwrapped(arguments: &Json) -> Result<(String, Json)> {
    let (name, inner) = search_tools::inner_call(arguments)?;
    // With no schema to go by, models often write the object as a string.
    let inner = inner
        .string()
        .and_then(|text| Json::parse(text).ok())
        .unwrap_or(inner);
    if !inner.is_object() || inner.nests_deeper_than(super::message::MAX_NESTING) {
        return Err(error!(InvalidArguments, "\"arguments\" must be an object"));
    }
    Ok((name, inner))
}
