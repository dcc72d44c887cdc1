//! Declared nodes that call a tool or run an agent.

use std::rc::Rc;

use futures::FutureExt;

use super::Declaration;
use crate::{
    agent::{Call, team, template, tool_loop::named_agent},
    error::{Result, excerpt},
    graph::{Body, Context, Mapping, NodeOptions, Output, State},
    hub::Hub,
    json::{Json, Object},
    model::Message,
    settings::Setting,
};

const COMMON_KEYS: &str = "description retry timeoutMs onError optional";

struct ToolNode {
    hub: Rc<Hub>,
    tool: String,
    arguments: Json,
    /// The key of the state that takes the result.
    output: Option<String>,
}

fn filled(template: &Json, state: &State) -> Result<Json> {
    template::render(template, &|path| template::lookup(state, path).map(Some))
}

fn written(key: Option<&String>, value: &Json) -> Json {
    key.iter().fold(Object::new(), |update, key| update.with(key, value)).end()
}

impl Declaration<'_> {
    pub(super) fn node(&self, name: &str, node: &Setting, options: &mut NodeOptions) -> Result<Body> {
        let (key, agent) = (node.get("output"), node.get("agent"));
        let output = key.string()?;
        if output.as_ref().is_some_and(|output| self.keys.get(output).is_none()) {
            return Err(key.mistake(&format!("names \"{}\", which is not a key of the state", key.text()?)));
        }
        if node.get("router").is_set() {
            node.only("description router")?;
            return self.router(&node.get("router"), options);
        }
        if !agent.is_set() {
            node.only(&format!("tool agent router arguments output {COMMON_KEYS}"))?;
            let arguments = self.template(&node.get("arguments"))?.unwrap_or_else(|| Object::new().end());
            let tool =
                node.get("tool").string()?.ok_or_else(|| node.mistake("needs a `tool`, an `agent` or a `router`"))?;
            let node = Rc::new(ToolNode { hub: self.hub.clone(), tool, arguments, output });
            return Ok(Body::Function(Box::new(move |context| node.clone().run(context).boxed_local())));
        }
        node.only(&format!("agent input output {COMMON_KEYS}"))?;
        let graph = named_agent(self.hub, self.supplied, name, &[agent])?;
        match self.template(&node.get("input"))? {
            Some(input) => Ok(Body::Mapped(
                graph,
                Mapping {
                    enter: Box::new(move |state, _| Ok(team::opening(&filled(&input, state)?))),
                    leave: Box::new(move |_, _, own| Ok(written(output.as_ref(), &team::answer(own)))),
                },
            )),
            None if self.has_messages && output.is_none() => Ok(Body::Subgraph(graph)),
            None => {
                let hint = r#"Give it an `input`. With no `input` and no `output`, it works on the state's "messages": "messages"."#;
                Err(node.get("input").mistake("is missing").hint(hint))
            }
        }
    }
}

impl ToolNode {
    async fn run(self: Rc<Self>, context: Context) -> Result<Output> {
        let result =
            Call::new(&self.hub, &context, &self.tool, filled(&self.arguments, &context.state())?).run().await?;
        // There is no code here to look at `isError`, and going on would pass an error off as data.
        if result.fields().flag("isError") {
            let mut error =
                error!(NodeFailed, "\"{}\" failed: {}", self.tool, excerpt(&Message::from_json(&result).text()));
            error.tool = Some(self.tool.clone());
            return Err(error);
        }
        Ok(Output { update: self.output.as_ref().map(|key| written(Some(key), &result)), goto: Vec::new() })
    }
}
