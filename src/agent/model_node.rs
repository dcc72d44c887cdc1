//! The `model` node: one more message from the model, and where to go with it.

use std::rc::Rc;

use super::{
    app::AppContext,
    conversation::{MESSAGES, spent, sum_of, this_turn},
    model_request::{ModelReply, ModelRequest, NarrowedTools, Purpose},
    nodes::{MODEL, TOOLS},
    options::Agent,
    reminder::Ending,
    summary::History,
    thread_prompt::ThreadPrompt,
    tools::{self, Body},
};
use crate::{
    error::{Code, Result, excerpt},
    graph::{Context, Output, PRIVATE, State, StopReason, Target},
    json::{Json, Object},
    model::{FinishReason, Lessons, Message, Role, ToolCall},
};

/// The key of the thread's [`Lessons`] in its private state.
const LESSONS: &str = "lessons";
/// The same for the tokens that `ctx.model` and `ctx.run` had spent by the last reply.
const COSTS: &str = "costs";

/// What follows a reply.
#[derive(Default)]
struct Next {
    messages: Vec<Object>,
    goto: Vec<Target>,
}

impl Agent {
    pub(super) async fn call_model(self: Rc<Self>, context: Context) -> Result<Output> {
        let (app, state) = (self.app_context(context.clone()), context.state());
        let last = state.items(MESSAGES).next_back();
        let asked = app
            .reviewed(last, |app| self.ask_model(app, &state))
            .await?;
        let reply = Message::from_json(&asked.message);
        let mut private = asked
            .private
            .as_ref()
            .map(Json::fields)
            .unwrap_or_default()
            .without(&[]);
        let mut message = reply
            .fields
            .without(&[])
            .with("agent", &self.shares_conversation.then(|| self.name()));
        self.check_repeats(&context, &state, &reply);
        self.check_tokens(&context, &reply, &mut private);

        let mut next = Next::default();
        if !reply.tool_calls.is_empty() {
            next = self.dispatch(&reply, asked.narrowed.as_ref());
        } else {
            match self.ending(&state, &reply, asked.has_unclear_call).await? {
                Ending::Answer(output) => message.set("output", &output),
                Ending::Reminder(text) => {
                    next.messages
                        .push(object! { "role": "user", "content": text, "isReminder": true });
                    next.goto.push(Target::node(MODEL));
                }
            }
        }
        next.messages.insert(0, message);
        let update = Object::new()
            .with(PRIVATE, &private.non_empty())
            .with(MESSAGES, &next.messages);
        Ok(Output {
            update: Some(update.end()),
            goto: next.goto,
        })
    }

    async fn ask_model(&self, app: AppContext, state: &State) -> Result<ModelReply> {
        let mut private = Object::new();
        let prompt = self.thread_prompt(&app, &mut private).await?;
        let mut history = History::of(self, state);
        let stored = state
            .member(PRIVATE, LESSONS)
            .and_then(|stored| stored.decode().ok());
        let known: Lessons = stored.unwrap_or_default();
        let mut lessons = known.clone();
        let mut reply = self
            .complete(&app, &prompt, &mut history, &mut lessons)
            .await?;
        private.set(LESSONS, &(lessons != known).then(|| Json::encode(&lessons)));
        if let Some(usage) = history.record(&mut private) {
            reply.message = reply
                .message
                .fields()
                .without(&[])
                .with("summaryUsage", &usage)
                .end();
        }
        reply.private = private.non_empty().map(Object::end);
        Ok(reply)
    }

    /// Asks the model, and summarises the history for as long as it is too long.
    async fn complete(
        &self,
        app: &AppContext,
        kept: &ThreadPrompt,
        history: &mut History<'_>,
        lessons: &mut Lessons,
    ) -> Result<ModelReply> {
        loop {
            while history.is_near_limit(kept.bytes()) && history.shorten(app, lessons).await? {}
            let request = ModelRequest {
                system: kept.system.as_deref().map(Into::into),
                tools: kept.tools.as_slice().into(),
                output: self.output.as_ref().map(|schema| &schema.portable),
                is_reply: self.is_outermost(&app.context),
                ..ModelRequest::new(Purpose::Turn, &self.rules.models, &history.shown)
            };
            app.context.begin_reply();
            let outcome = app.ask(request, lessons).await;
            match outcome {
                Err(error)
                    if error.code == Code::ContextExceeded
                        && history.shorten(app, lessons).await? => {}
                outcome => return outcome,
            }
        }
    }

    /// Sends each call to its node, or answers it here if it may not run.
    fn dispatch(&self, reply: &Message, narrowed: Option<&NarrowedTools>) -> Next {
        let not_run = |call: &ToolCall, why: &str| {
            Message::tool_result(
                &call.id,
                &Json::of(&format!("This call did not run: {why}.")),
                true,
            )
        };
        // A reply that ends in a refusal may stop anywhere, so none of its calls is trusted.
        if reply.finish_reason == Some(FinishReason::Refusal) {
            let refused = |call| not_run(call, "the reply that made it ended in a refusal");
            return Next {
                messages: reply.tool_calls.iter().map(refused).collect(),
                goto: Vec::new(),
            };
        }
        let (mut next, mut has_transfer) = (Next::default(), false);
        for call in reply.tool_calls.iter().map(|call| self.mended(call)) {
            let name = tools::real_call(&call).name;
            let is_transfer = self
                .local(&name)
                .is_some_and(|tool| matches!(tool.body, Body::Transfer(_)));
            if narrowed.is_some_and(|narrowed| {
                !is_offered(narrowed, &call.name) || !is_offered(narrowed, &name)
            }) {
                next.messages
                    .push(not_run(&call, "the tool was not offered for this step"));
            } else if is_transfer && has_transfer {
                next.messages
                    .push(not_run(&call, "the conversation can go to only one agent"));
            } else {
                has_transfer |= is_transfer;
                next.goto.push(self.send(&call));
            }
        }
        if next.goto.is_empty() {
            next.goto.push(Target::node(MODEL));
        }
        next
    }

    /// The call as the tool node will read it. The app is told here, where that happens only once.
    fn mended(&self, written: &ToolCall) -> ToolCall {
        let call = written.mended();
        let name = excerpt(&call.name);
        if call.name != written.name {
            let written = excerpt(&written.name);
            self.setup.warn(&format!(
                "the model called \"{written}\", which is taken to mean \"{name}\""
            ));
        }
        if call.arguments != written.arguments {
            self.setup.warn(&format!(
                "the model wrote the arguments of \"{name}\" as a string, which is decoded"
            ));
        }
        call
    }

    /// A task is sent only the call's id; the arguments are stored once, in the message.
    fn send(&self, call: &ToolCall) -> Target {
        // Middleware can stand round a sub-agent only where that runs inside a call.
        let has_hooks = self
            .rules
            .middleware
            .iter()
            .any(|layer| layer.before_call.is_some() || layer.after_call.is_some());
        let is_delegated = !has_hooks
            && self
                .local(&call.name)
                .is_some_and(|tool| matches!(tool.body, Body::Agent(_)))
            && call.arguments.fields().string("task").is_some();
        Target::send(
            if is_delegated { &call.name } else { TOOLS },
            Json::of(&call.id),
        )
    }

    fn check_repeats(&self, context: &Context, state: &State, reply: &Message) {
        let same = |a: &ToolCall, b: &ToolCall| {
            a.name == b.name && a.arguments.canonical() == b.arguments.canonical()
        };
        let calls = &reply.tool_calls;
        let repeats = this_turn(state)
            .filter(|message| message.role == Role::Assistant)
            .take_while(|earlier| {
                earlier.tool_calls.len() == calls.len()
                    && earlier
                        .tool_calls
                        .iter()
                        .zip(calls)
                        .all(|(a, b)| same(a, b))
            });
        if !calls.is_empty() && repeats.take(self.max_repeats).count() == self.max_repeats {
            context.stop(StopReason::MaxRepeats);
        }
    }

    /// Each resume grants the budget once more.
    fn check_tokens(&self, context: &Context, reply: &Message, private: &mut Object) {
        if self.max_tokens == u64::MAX {
            return;
        }
        let state = context.state();
        let mut earlier = this_turn(&state)
            .skip_while(|message| message.role != Role::Assistant)
            .peekable();
        let stored_costs = state
            .member(PRIVATE, COSTS)
            .and_then(|costs| costs.count())
            .unwrap_or(0);
        let costs_before = earlier.peek().map_or(0, |_| stored_costs);
        let costs = if self.is_outermost(context) {
            sum_of(&context.costs()).total()
        } else {
            0
        };
        private.set(COSTS, &(costs != stored_costs).then_some(costs));
        let before = spent(&mut earlier).total().saturating_add(costs_before);
        let after = spent(&mut this_turn(&state).chain([reply.clone()]))
            .total()
            .saturating_add(costs);
        if before / self.max_tokens != after / self.max_tokens {
            context.stop(StopReason::MaxTokens);
        }
    }
}

/// While `call_tool` is offered, so are the hub's tools that it stands for.
fn is_offered(NarrowedTools { kept, withheld }: &NarrowedTools, name: &str) -> bool {
    let is_in = |list: &[String], name: &str| list.iter().any(|each| each == name);
    is_in(kept, name) || is_in(kept, tools::CALL) && !is_in(withheld, name)
}
