//! Declared nodes that sleep, or wait for an event.

use futures::FutureExt;

use super::{
    Declaration,
    nodes::written,
    settings::{SleepNodeSettings, WaitForNodeSettings},
};
use crate::{
    agent::template::Values,
    error::{Result, excerpt},
    graph::{Body, Context, NodeOptions, Output},
    host::Work,
    json::Json,
    settings::Setting,
};

impl Declaration<'_> {
    pub(super) fn sleep_node(&self, settings: &SleepNodeSettings) -> Result<(NodeOptions, Body)> {
        let length = settings.sleep.required(self.length(&settings.sleep)?)?;
        Ok(node(None, move |context| {
            context.sleep(milliseconds(context, &length)?)
        }))
    }

    pub(super) fn wait_for_node(
        &self,
        settings: &WaitForNodeSettings,
    ) -> Result<(NodeOptions, Body)> {
        settings.wait_for.text()?;
        let name = settings
            .wait_for
            .required(self.template(&settings.wait_for)?)?;
        let timeout = self.length(&settings.timeout_ms)?;
        Ok(node(self.output_key(&settings.output)?, move |context| {
            let timeout_ms = timeout.as_ref().map(|length| milliseconds(context, length));
            context.wait_for(&filled(context, &name)?.plain(), timeout_ms.transpose()?)
        }))
    }

    fn length(&self, setting: &Setting) -> Result<Option<Json>> {
        let is_reference = |given: &Json| given.is_string() && given.text().contains("{{");
        match self.template(setting)? {
            Some(given) if given.count().is_none() && !is_reference(&given) => {
                Err(setting.mistake("must be a number of milliseconds, or a {{reference}} to one"))
            }
            given => Ok(given),
        }
    }
}

fn node(
    output: Option<String>,
    begin: impl Fn(&Context) -> Result<Work<'static, Json>> + 'static,
) -> (NodeOptions, Body) {
    let function = move |context: Context| {
        let (wait, output) = (begin(&context), output.clone());
        async move {
            let payload = wait?.await?.fields().get("payload");
            let payload = payload.unwrap_or_else(Json::null);
            Ok(Output {
                update: output.map(|key| written(Some(&key), &payload)),
                goto: Vec::new(),
            })
        }
        .boxed_local()
    };
    (NodeOptions::default(), Body::Function(Box::new(function)))
}

fn filled(context: &Context, template: &Json) -> Result<Json> {
    let (state, invocation) = (context.state(), context.invocation());
    let values = Values {
        state: &state,
        context: invocation.context.as_ref(),
    };
    values.fill(template)
}

fn milliseconds(context: &Context, length: &Json) -> Result<u64> {
    let value = filled(context, length)?;
    value.count().ok_or_else(|| {
        let (length, value) = (excerpt(length.text()), excerpt(value.text()));
        error!(
            InvalidInput,
            "{length} is {value}, and not a number of milliseconds"
        )
    })
}
