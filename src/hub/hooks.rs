//! The app's functions that the hub itself calls.

use serde::Serialize;

use crate::{
    error::{Error, Result},
    host::Handler,
    hub_event::Subject,
    json::{Json, Object},
    mcp::ToolResult,
};

#[derive(Default)]
pub struct Hooks {
    /// May give other `arguments`, or a `result` in place of the call.
    pub before_call: Option<Handler>,
    /// May give another `result`.
    pub after_call: Option<Handler>,
    /// Gives the similarity of a `query` to each of some `texts`.
    pub similarity: Option<Handler>,
    /// Gives a score for each of the `texts` that fit a `query` best.
    pub rerank: Option<Handler>,
    /// For the agents and gateways that say `code: true`.
    #[cfg(feature = "graphs")]
    pub sandbox: Option<std::rc::Rc<dyn crate::host::Sandbox>>,
}

/// What `beforeCall` and `afterCall` are told. Only the second gets a `result` or an `error`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HookedCall<'a> {
    #[serde(flatten)]
    pub subject: Subject<'a>,
    pub tool: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_id: Option<&'a str>,
    pub arguments: &'a Json,
    /// That of the run which makes the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<&'a Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<&'a Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<&'a Error>,
}

/// What a hook gives in place of the call's own arguments or result.
#[derive(Default)]
pub struct Replacements {
    pub arguments: Option<Json>,
    pub result: Option<ToolResult>,
}

impl Hooks {
    pub(super) async fn run_before_call(&self, call: &HookedCall<'_>) -> Result<Replacements> {
        run(self.before_call.as_ref(), "beforeCall", call).await
    }

    pub(super) async fn run_after_call(&self, call: &HookedCall<'_>) -> Result<Option<ToolResult>> {
        Ok(run(self.after_call.as_ref(), "afterCall", call)
            .await?
            .result)
    }
}

async fn run(hook: Option<&Handler>, name: &str, call: &HookedCall<'_>) -> Result<Replacements> {
    let Some(hook) = hook else {
        return Ok(Replacements::default());
    };
    let given = hook(Object::new(), Json::encode(call))
        .await
        .map_err(|error| error.within(name))?
        .fields();
    let result = given.get("result").map(ToolResult::read);
    if result
        .as_ref()
        .is_some_and(|result| !result.has_content_list())
    {
        return Err(error!(
            HookFailed,
            "{name} gave a `result` with no list of `content`"
        ));
    }
    Ok(Replacements {
        arguments: given.get("arguments"),
        result,
    })
}
