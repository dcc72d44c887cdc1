//! Graphs declared in JSON, which run with no code of the user's.

use std::rc::Rc;

use futures::FutureExt;

use super::{Call, template};
use crate::{
    error::{Result, excerpt, quoted},
    graph::{Body, Builder, Context, END, Graph, NodeOptions, Output, Reducer, START, Settings},
    hub::Hub,
    json::{Json, Object},
    model::Message,
    settings::Setting,
};

const MAX_TEMPLATE_NESTING: usize = 32;

struct ToolNode {
    hub: Rc<Hub>,
    tool: String,
    arguments: Json,
    /// The key of the state that takes the result.
    output: Option<String>,
}

/// The graph that the config's `graphs` declares under `name`.
pub fn declared_graph(hub: &Rc<Hub>, name: &str) -> Result<Rc<Graph>> {
    let graphs = hub.setup.config.root.get("graphs");
    let declaration = &graphs.get(name);
    if !declaration.is_set() {
        let known = quoted(graphs.entries()?.iter().map(|(name, _)| name.as_str()));
        return Err(error!(UnknownGraph, "there is no graph \"{}\"; the config declares {known}", excerpt(name)));
    }
    declaration.only("state nodes edges maxSteps leaseMs concurrency")?;
    let mut builder = Builder::default();
    let mut keys = Vec::new();
    for (key, reducer) in declaration.get("state").entries()? {
        builder.key(&key, reducer.required(reducer.choice(&Reducer::NAMED[..Reducer::Custom as usize])?)?);
        keys.push(key);
    }
    for (name, setting) in declaration.get("nodes").entries()? {
        let node = Rc::new(ToolNode::read(hub, &setting, &keys)?);
        let body = Body::Function(Box::new(move |context| node.clone().run(context).boxed_local()));
        builder.node(&name, NodeOptions::read(&setting)?, body);
    }
    for edge in declaration.get("edges").list()? {
        let [from, to] = &edge.list()?[..] else { return Err(edge.mistake("must be a pair: [from, to]")) };
        let to = Some(to.text()?).filter(|to| to != "END").unwrap_or_else(|| END.into());
        match &from.strings()?[..] {
            [from] => builder.edge(if from == "START" { START } else { from }, &to),
            branches => builder.join(branches, &to),
        };
    }
    let settings = Settings { name: Some(name.into()), ..Settings::read(declaration)? };
    builder.build(settings).map_err(|error| declaration.mistake(&format!("is not a valid graph: {}", error.message)))
}

impl ToolNode {
    fn read(hub: &Rc<Hub>, node: &Setting, keys: &[String]) -> Result<Self> {
        node.only("tool arguments output retry timeoutMs onError optional")?;
        let (setting, output) = (node.get("arguments"), node.get("output"));
        let arguments = setting.json().unwrap_or_else(|| Object::new().end());
        if arguments.nests_deeper_than(MAX_TEMPLATE_NESTING) {
            return Err(setting.mistake(&format!("nests deeper than {MAX_TEMPLATE_NESTING} levels")));
        }
        let check_key = |setting: &Setting, key: &str| match keys.iter().any(|known| known == key) {
            true => Ok(Json::null()),
            false => Err(setting.mistake(&format!("names \"{key}\", which is not a key of the state"))),
        };
        template::render(&arguments, &|path| check_key(&setting, path.split('.').next().unwrap_or_default()))?;
        output.string()?.iter().try_for_each(|key| check_key(&output, key).map(|_| ()))?;
        Ok(Self { hub: hub.clone(), tool: node.get("tool").text()?, arguments, output: output.string()? })
    }

    async fn run(self: Rc<Self>, context: Context) -> Result<Output> {
        let arguments = template::render(&self.arguments, &|path| template::lookup(&context.state(), path))?;
        let result = Call::new(&self.hub, &context, &self.tool, arguments).run().await?;
        // There is no code here to look at `isError`, and going on would pass an error off as data.
        if result.fields().flag("isError") {
            let mut error =
                error!(NodeFailed, "\"{}\" failed: {}", self.tool, excerpt(&Message::from_json(&result).text()));
            error.tool = Some(self.tool.clone());
            return Err(error);
        }
        Ok(Output { update: self.output.as_ref().map(|key| Object::new().with(key, &result).end()), goto: Vec::new() })
    }
}
