//! Answering what a server asks of the user's side: elicitation, sampling and roots.

use super::{context::Context, rpc};
use crate::{
    error::{Code, Result, excerpt},
    json::{Json, Object},
};

pub const ELICIT: &str = "elicitation/create";

/// Only what has a handler is declared.
pub fn capabilities(context: &Context, modern: bool, can_pause: bool) -> Object {
    let handlers = &context.handlers;
    let empty = Object::new();
    object! {
        "elicitation": (can_pause || handlers.elicit.is_some()).then(|| object! { "form": empty, "url": empty }),
        "sampling": handlers.sample.as_ref().map(|_| &empty),
        "roots": handlers.roots.as_ref().map(|_| &empty),
        "extensions": modern.then(|| object! { "io.modelcontextprotocol/tasks": empty }),
    }
}

/// Asks the app's handler, unless the answer is `given` already.
pub async fn answer(context: &Context, method: &str, params: Json, given: Option<Json>) -> Result<Json> {
    let handlers = &context.handlers;
    let handler = match method {
        ELICIT => &handlers.elicit,
        "sampling/createMessage" => &handlers.sample,
        "roots/list" => &handlers.roots,
        _ => &None,
    };
    let answer = match (given, handler) {
        (Some(given), _) => given,
        (_, Some(handler)) => handler(context.asker(), params.clone()).await?,
        _ => return Err(error!(InputRequired, "the server asks for {}, which has no handler", excerpt(method))),
    };
    if method == ELICIT { elicitation_result(&params, &answer) } else { Ok(answer) }
}

/// Answers a request of a pre-2026 server. What went wrong on our side is the app's to see, not the server's.
pub async fn answer_server(context: &Context, method: &str, params: Json) -> Result<Json, (i32, &'static str)> {
    context.check_nesting(&params).map_err(|_| (rpc::INVALID_PARAMS, "Too deeply nested"))?;
    let _asking = context.while_asking();
    answer(context, method, params, None).await.map_err(|error| {
        context.warn(&error.message);
        match error.code {
            Code::InputRequired => (rpc::METHOD_NOT_FOUND, "Method not found"),
            _ => (rpc::INTERNAL_ERROR, "The client could not answer"),
        }
    })
}

/// Checks an answer, and fills the fields of a form that were left out with their defaults.
fn elicitation_result(params: &Json, answer: &Json) -> Result<Json> {
    let (params, answer) = (params.fields(), answer.fields());
    let action = answer.string("action").filter(|action| ["accept", "decline", "cancel"].contains(&action.as_str()));
    let action = action.ok_or_else(|| {
        error!(InvalidInput, "an elicitation is answered with an `action` of \"accept\", \"decline\" or \"cancel\"")
    })?;
    let content = (action == "accept" && !params.is("mode", "url")).then(|| {
        let given = answer.fields("content");
        let mut content = given.without(&[]);
        for (name, property) in params.fields("requestedSchema").fields("properties").entries() {
            if given.exact(&name).is_none() {
                content.set(&name, &property.fields().get("default"));
            }
        }
        content
    });
    Ok(object! { "action": action, "content": content }.end())
}
