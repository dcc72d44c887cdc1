//! Declared nodes that call a tool or run an agent.

use std::rc::Rc;

use futures::FutureExt;

use super::{
    Declaration,
    settings::{AgentNodeSettings, DeclaredNode, ToolNodeSettings},
};
use crate::{
    agent::{AppContext, Call, Services, team, template::Values, tool_loop::named_agent},
    error::{Result, excerpt},
    graph::{Body, Context, FailureSettings, Mapping, NodeOptions, Output},
    json::{Json, Object},
    model::Message,
    settings::{Lazy, Setting},
};

struct ToolNode {
    services: Services,
    tool: String,
    arguments: Json,
    /// The key of the state that takes the result.
    output: Option<String>,
}

pub(super) fn written(key: Option<&String>, value: &Json) -> Json {
    key.iter()
        .fold(Object::new(), |update, key| update.with(key, value))
        .end()
}

impl Declaration<'_> {
    pub(super) fn node(&self, name: &str, node: &Setting) -> Result<(NodeOptions, Body)> {
        match DeclaredNode::read(node)? {
            DeclaredNode::Router(settings) => self.router(&settings.router),
            DeclaredNode::Sleep(settings) => self.sleep_node(&settings),
            DeclaredNode::WaitFor(settings) => self.wait_for_node(&settings),
            DeclaredNode::Tool {
                call,
                work,
                failure,
            } => Ok((
                self.options(&failure)?,
                self.tool_node(node, &call, self.output_key(&work.output)?)?,
            )),
            DeclaredNode::Agent {
                call,
                work,
                failure,
            } => Ok((
                self.options(&failure)?,
                self.agent_node(name, &call, self.output_key(&work.output)?)?,
            )),
        }
    }

    fn options(&self, failure: &FailureSettings) -> Result<NodeOptions> {
        let options = NodeOptions::on_failure(failure)?;
        Ok(NodeOptions {
            on_error: self.targets(&failure.on_error)?.pop(),
            ..options
        })
    }

    pub(super) fn output_key(&self, output: &Lazy<String>) -> Result<Option<String>> {
        match output.read()? {
            Some(key) if !self.keys.contains(&key) => {
                Err(output.mistake(&format!("names \"{key}\", which is not a key of the state")))
            }
            key => Ok(key),
        }
    }

    fn tool_node(
        &self,
        node: &Setting,
        call: &ToolNodeSettings,
        output: Option<String>,
    ) -> Result<Body> {
        let arguments = self
            .template(&call.arguments)?
            .unwrap_or_else(|| Object::new().end());
        let tool = call.tool.read()?.ok_or_else(|| {
            node.mistake("needs a `tool`, an `agent` or a `router`, or else `sleep` or `waitFor`")
        })?;
        let node = Rc::new(ToolNode {
            services: self.services.clone(),
            tool,
            arguments,
            output,
        });
        Ok(Body::Function(Box::new(move |context| {
            node.clone().run(context).boxed_local()
        })))
    }

    fn agent_node(
        &self,
        name: &str,
        call: &AgentNodeSettings,
        output: Option<String>,
    ) -> Result<Body> {
        let graph = named_agent(self.services, self.supplied, name, &call.agent, 1)?;
        match self.template(&call.input)? {
            Some(input) => Ok(Body::Mapped(
                graph,
                Mapping {
                    enter: Box::new(move |from| {
                        let values = Values {
                            state: from.parent,
                            context: from.context,
                        };
                        Ok(team::opening(&values.fill(&input)?))
                    }),
                    leave: Box::new(move |_, _, own| {
                        Ok(written(output.as_ref(), &team::answer(own)))
                    }),
                },
            )),
            None if self.has_messages && output.is_none() => Ok(Body::Subgraph(graph)),
            None => {
                let hint = r#"Give it an `input`. With no `input` and no `output`, it works on the state's "messages": "messages"."#;
                Err(call.input.mistake("is missing").hint(hint))
            }
        }
    }
}

impl ToolNode {
    async fn run(self: Rc<Self>, context: Context) -> Result<Output> {
        let (state, invocation) = (context.state(), context.invocation());
        let values = Values {
            state: &state,
            context: invocation.context.as_ref(),
        };
        let arguments = values.fill(&self.arguments)?;
        let app = AppContext::new(context, Some(self.services.clone()));
        let result = Call::new(&app, &self.tool, arguments)?.run().await?;
        // There is no code here to look at `isError`, and going on would pass an error off as data.
        if result.fields().flag("isError") {
            let mut error = error!(
                NodeFailed,
                "\"{}\" failed: {}",
                self.tool,
                excerpt(&Message::from_json(&result).text())
            );
            error.tool = Some(self.tool.clone());
            return Err(error);
        }
        Ok(Output {
            update: self.output.as_ref().map(|key| written(Some(key), &result)),
            goto: Vec::new(),
        })
    }
}
