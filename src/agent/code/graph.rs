//! A graph that runs one script and no model, for a gateway whose caller has written that script.

use std::rc::Rc;

use futures::FutureExt;

use super::{CodeMode, Reach};
use crate::{
    agent::{AppContext, Services, approval::ApprovalRule, graph_builder},
    error::Result,
    graph::{
        Body, Context, END, Graph, NodeOptions, Output, Reducer, RunLimits, START, Settings, State,
    },
    host::Sandbox,
    hub::{Approval, code_tool::RUN_CODE},
    json::{Json, Object},
};

const CODE: &str = "code";
const ROUTE: &str = "route";
/// The names of the tools that the caller may use, unless they may use all.
const TOOLS: &str = "tools";
const RESULT: &str = "result";

/// Its input has the keys above, and a run that is done has the tool's `result`.
pub fn script_graph(services: &Services, sandbox: Rc<dyn Sandbox>) -> Result<Rc<Graph>> {
    let (mut builder, services) = (graph_builder(), services.clone());
    for key in [CODE, ROUTE, TOOLS, RESULT] {
        builder.key(key, Reducer::Replace);
    }
    let node = move |context| run(services.clone(), sandbox.clone(), context).boxed_local();
    builder
        .node(
            RUN_CODE,
            NodeOptions::default(),
            Body::Function(Box::new(node)),
        )
        .edge(START, RUN_CODE)
        .edge(RUN_CODE, END)
        .summary(|state, _| Object::new().with(RESULT, &state.get(RESULT)));
    let limits = RunLimits {
        max_steps: None,
        lease_ms: None,
        concurrency: None,
    };
    builder.build(Settings::with_limits(Some(RUN_CODE.into()), &limits))
}

fn reach_of(state: &State) -> Reach {
    match state.get(TOOLS).and_then(|names| names.items()) {
        Some(names) => Reach::Only(names.iter().filter_map(Json::string).collect()),
        None => Reach::All,
    }
}

async fn run(services: Services, sandbox: Rc<dyn Sandbox>, context: Context) -> Result<Output> {
    let state = context.state();
    let text = |key| state.get(key).and_then(|value| value.string());
    let mode = CodeMode {
        sandbox,
        locals: Vec::new(),
        reach: reach_of(&state),
        route: text(ROUTE),
        // As for the caller's other calls, only the config demands an approval.
        approval: ApprovalRule {
            word: Approval::Never,
            function: None,
        },
    };
    let app = AppContext::new(context, Some(services));
    let report = mode.run(&text(CODE).unwrap_or_default(), &app).await?;
    Ok(Output {
        update: Some(Object::new().with(RESULT, &report.as_result()).end()),
        goto: Vec::new(),
    })
}
