//! The agent as a graph: the model, then its tool calls side by side, then the model again.

use std::rc::Rc;

use futures::{FutureExt, future};

use super::{
    Call,
    conversation::{self, MESSAGES},
};
use crate::{
    error::{Code, Result, excerpt},
    graph::{Body, Builder, Context, END, Graph, NodeOptions, Output, Reducer, START, Settings, State, Target},
    hub::{Approval, Filter, Hub},
    json::Json,
    model::{Message, Model, Prompt, ToolCall, ToolSpec},
    settings::Setting,
};

const DEFAULT_MAX_STEPS: u64 = 25;
const DEFAULT_MAX_REPEATS: u64 = 3;

struct Agent {
    hub: Rc<Hub>,
    model: Model,
    system: Option<String>,
    route: Option<String>,
    approval: Approval,
    max_repeats: usize,
}

pub fn agent_graph(hub: &Rc<Hub>, options: &Setting) -> Result<Rc<Graph>> {
    let config = &hub.setup.config;
    options.only("name model system route approval maxSteps maxRepeats leaseMs concurrency")?;
    let route = options.get("route").string()?;
    route.iter().try_for_each(|route| hub.setup.config.route(route).map(|_| ()))?;
    let agent = Rc::new(Agent {
        hub: hub.clone(),
        model: Model::read(&hub.host, &options.get("model").or(&config.root.get("model")), &config.variables)?,
        system: options.get("system").string()?,
        route,
        approval: Approval::read(&options.get("approval"))?.unwrap_or(Approval::Destructive),
        max_repeats: options.get("maxRepeats").positive()?.unwrap_or(DEFAULT_MAX_REPEATS) as usize,
    });
    let mut settings = Settings::read(options)?;
    settings.name.get_or_insert_with(|| "agent".into());
    // Users count calls of the model; the engine counts the tools' step after each as well.
    settings.max_steps = options.get("maxSteps").positive()?.unwrap_or(DEFAULT_MAX_STEPS) * 2;

    let caller = agent.clone();
    let mut builder = Builder::default();
    builder
        .key(MESSAGES, Reducer::Messages)
        .conversation(conversation::prepare, conversation::summarize)
        .node(
            "model",
            NodeOptions::default(),
            Body::Function(Box::new(move |context| agent.clone().think(context).boxed_local())),
        )
        .node(
            "tools",
            NodeOptions::default(),
            Body::Function(Box::new(move |context| caller.clone().act(context).boxed_local())),
        )
        .edge(START, "model")
        .edge("tools", "model")
        .router("model", Some(vec!["tools".into(), END.into()]), |state| {
            // A task is sent only the call's id; the arguments are stored once, in the message.
            let calls = conversation::open_calls(&state);
            future::ok(calls.iter().map(|call| Target::send("tools", Json::of(&call.id))).collect()).boxed_local()
        });
    builder.build(settings)
}

fn says(message: &Message) -> Output {
    Output { update: Some(object! { "messages": [message] }.end()), goto: Vec::new() }
}

impl Agent {
    async fn think(self: Rc<Self>, context: Context) -> Result<Output> {
        let entries = self.hub.tools(&Filter { route: self.route.clone(), ..Filter::default() }).await?;
        let tools: Vec<_> = entries
            .iter()
            .map(|entry| ToolSpec {
                name: &entry.name,
                description: entry.tool.description.as_deref(),
                schema: &entry.tool.input_schema,
            })
            .collect();
        let state = context.state();
        let messages: Vec<_> = state.items(MESSAGES).map(Message::from_json).collect();
        let on_token = |text: String| {
            context.emit("token", &|| object! { "text": text });
            context.room().boxed_local()
        };
        let prompt = Prompt { system: self.system.as_deref(), messages: &messages, tools: &tools };
        let reply = self.model.complete(&prompt, &on_token).await?;
        if self.is_going_in_circles(&state, &reply) {
            context.stop("max_repeats");
        }
        Ok(says(&reply))
    }

    /// Whether the model asks for the very calls that it made in each of its last `max_repeats` messages.
    fn is_going_in_circles(&self, state: &State, reply: &Message) -> bool {
        let same = |a: &ToolCall, b: &ToolCall| a.name == b.name && a.arguments.canonical() == b.arguments.canonical();
        let calls = &reply.tool_calls;
        let repeats =
            conversation::this_turn(state).filter(|message| message.role == "assistant").take_while(|earlier| {
                earlier.tool_calls.len() == calls.len() && earlier.tool_calls.iter().zip(calls).all(|(a, b)| same(a, b))
            });
        !calls.is_empty() && repeats.take(self.max_repeats).count() == self.max_repeats
    }

    async fn act(self: Rc<Self>, context: Context) -> Result<Output> {
        let id = context.input().map(|id| id.plain()).unwrap_or_default();
        // An edit of the state may have answered or removed the call.
        let Some(call) = conversation::open_calls(&context.state()).into_iter().find(|call| call.id == id) else {
            return Ok(Output::default());
        };
        let outcome = if call.arguments.is_object() {
            let tool = Call::new(&self.hub, &context, &call.name, call.arguments);
            tool.chosen_by_model(&id, self.approval, self.route.clone()).run().await
        } else {
            Err(error!(InvalidInput, "the arguments are not a whole JSON object: {}", excerpt(&call.arguments.plain())))
        };
        Ok(says(&match outcome {
            Ok(result) => {
                let result = result.fields();
                let content =
                    result.get("content").filter(|content| content.items().is_none_or(|blocks| !blocks.is_empty()));
                let content = content
                    .unwrap_or_else(|| Json::of(result.get("structuredContent").as_ref().map_or("", Json::text)));
                Message::tool_result(&id, content, result.flag("isError"))
            }
            Err(error) if error.code == Code::HubClosed => return Err(error),
            // The model can often mend its own mistake, or take another way.
            Err(error) => {
                Message::tool_result(&id, Json::of(&format!("Error ({}): {}", error.code.name(), error.message)), true)
            }
        }))
    }
}
