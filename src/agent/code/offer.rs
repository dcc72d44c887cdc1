//! An agent's `run_code`, and what its model is told of the tools behind that.

use std::{collections::HashSet, rc::Rc};

use futures::{FutureExt, future};

use super::{CodeMode, Reach};
use crate::{
    agent::{
        large,
        options::Agent,
        question::text_result,
        supplied::Supplied,
        tools::{self, Body, Local, READ_RESULT, object_schema, offer},
    },
    error::Result,
    hub::{
        CatalogTool,
        code_tool::{self, RUN_CODE},
    },
    json::Json,
    settings::Setting,
};

/// The others pause the whole task or take it elsewhere, so the model calls those itself.
fn is_for_scripts(tool: &Local) -> bool {
    matches!(tool.body, Body::Function(_)) && ![READ_RESULT, RUN_CODE].contains(&&*tool.name)
}

/// A script has no context to spare, so it needs no pages.
fn whole_result_reader() -> Local {
    let body = Body::Function(Rc::new(|arguments, app| {
        let handle = arguments.fields().string("handle").unwrap_or_default();
        let text = large::whole(&app.context.state(), &handle);
        future::ready(text.map(|text| text_result(&text))).boxed_local()
    }));
    let schema = object_schema(r#"{"handle":{"type":"string"}}"#, &["handle"]);
    let description = "Gives all of a large result that was shown as a preview.";
    Local::built_in(READ_RESULT, description, schema, body)
}

fn signature_of(tool: &Local) -> String {
    let description = tool.offer.fields().string("description");
    code_tool::signature(&tool.name, description.as_deref(), &tool.schema.json, None)
}

impl Agent {
    /// For after the other tools have been read.
    pub(in crate::agent) fn read_code(
        &mut self,
        setting: &Setting,
        supplied: &Supplied,
    ) -> Result<()> {
        let Some(sandbox) = supplied.sandbox(setting, &self.setup)? else {
            return Ok(());
        };
        let own = self.tools.iter().filter(|tool| is_for_scripts(tool));
        let reader = self.large.is_on.then(|| Rc::new(whole_result_reader()));
        let mode = Rc::new(CodeMode {
            sandbox,
            locals: own.cloned().chain(reader).collect(),
            reach: match self.filter {
                Some(_) => Reach::All,
                None => Reach::Only(HashSet::new()),
            },
            route: self.filter.as_ref().and_then(|filter| filter.route.clone()),
            approval: self.approval.clone(),
        });
        self.code = Some(mode.clone());
        let body = Body::Function(Rc::new(move |arguments, app| {
            let (mode, code) = (mode.clone(), arguments.fields().string("code"));
            async move { Ok(mode.run(&code.unwrap_or_default(), &app).await?.as_result()) }
                .boxed_local()
        }));
        self.add_tool(
            setting,
            Local::built_in(RUN_CODE, "", code_tool::schema(), body),
        )
    }
}

impl CodeMode {
    /// What the model is offered in place of `entries` and `own_tools`.
    pub(in crate::agent) fn offers(
        entries: &[Rc<CatalogTool>],
        own_tools: &[Rc<Local>],
        must_search: bool,
    ) -> Vec<Json> {
        let description = code_tool::description(must_search);
        let mut offers = vec![offer(RUN_CODE, Some(&description), &code_tool::schema())];
        offers.extend(must_search.then(|| tools::search_offer(entries, RUN_CODE)));
        let is_direct = |tool: &&Rc<Local>| !is_for_scripts(tool) && tool.name != RUN_CODE;
        offers.extend(
            own_tools
                .iter()
                .filter(is_direct)
                .map(|tool| tool.offer.clone()),
        );
        offers
    }

    /// For the system prompt, since some providers take only a short description of a tool.
    pub(in crate::agent) fn declaration(&self, entries: &[Rc<CatalogTool>]) -> String {
        let of_hub = entries.iter().map(|tool| code_tool::signature_of(tool));
        let own = self.locals.iter().map(|tool| signature_of(tool));
        let declared = code_tool::declaration(&of_hub.chain(own).collect::<Vec<_>>());
        format!("The scripts that you give to {RUN_CODE} have these tools:\n{declared}")
    }
}
