//! Declared nodes that choose the way by conditions on the state.

use futures::{FutureExt, future};

use super::Declaration;
use crate::{
    agent::template,
    error::Result,
    graph::{Body, NodeOptions, Output, State, Target},
    json::Json,
    settings::Setting,
};

const TESTS: &str = "equals notEquals in contains exists above below";

/// The members of a condition: a `path`, and tests that must all hold.
struct Condition(Json);

impl Declaration<'_> {
    pub(super) fn router(&self, setting: &Setting, options: &mut NodeOptions) -> Result<Body> {
        let mut branches = Vec::new();
        for branch in setting.list()? {
            branch.only("when to")?;
            let (when, to) = (branch.get("when"), branch.get("to"));
            let conditions = when.one_or_list()?.iter().map(|each| self.condition(each)).collect::<Result<Vec<_>>>()?;
            if branches.last().is_some_and(|(earlier, _): &(Vec<_>, _)| earlier.is_empty()) {
                return Err(branch.mistake("is never reached, since the one before it has no `when`"));
            }
            to.required(to.json())?;
            let targets = self.targets(&to)?;
            options.ends.extend_from_slice(&targets);
            branches.push((conditions, targets));
        }
        if !branches.last().is_some_and(|(conditions, _)| conditions.is_empty()) {
            return Err(setting.mistake("must end with a branch that has no `when`").hint(r#"Add { "to": "END" }."#));
        }
        Ok(Body::Function(Box::new(move |context| {
            let state = context.state();
            let taken = branches.iter().find(|(conditions, _)| conditions.iter().all(|each| each.holds(&state)));
            let goto = taken.iter().flat_map(|(_, to)| to).map(|node| Target::node(node)).collect();
            future::ok(Output { update: None, goto }).boxed_local()
        })))
    }

    fn condition(&self, setting: &Setting) -> Result<Condition> {
        setting.only(&format!("path {TESTS}"))?;
        let (path, whole) = (setting.get("path"), setting.required(setting.json())?);
        self.check_path(&path, &path.text()?)?;
        setting.get("in").list()?;
        setting.get("exists").bool()?;
        setting.get("above").number()?;
        setting.get("below").number()?;
        if whole.fields().len() < 2 {
            return Err(setting.mistake(&format!("needs one of: {}", TESTS.replace(' ', ", "))));
        }
        Ok(Condition(whole))
    }
}

fn is_same(a: &Json, b: &Json) -> bool {
    let is_fraction = |value: &Json| value.text().contains(['.', 'e', 'E']);
    match (a.string().zip(b.string()), a.number().zip(b.number())) {
        (Some((a, b)), _) => a == b,
        // Whole numbers go by their text, since they may be too long for a float.
        (_, Some((x, y))) if is_fraction(a) || is_fraction(b) => x == y,
        _ => a.canonical() == b.canonical(),
    }
}

impl Condition {
    fn holds(&self, state: &State) -> bool {
        let tests = self.0.fields();
        let value = template::lookup(state, &tests.string("path").unwrap_or_default()).unwrap_or_else(|_| Json::null());
        let is_among =
            |list: &Json, item: &Json| list.items().is_some_and(|list| list.iter().any(|each| is_same(each, item)));
        let order = |bound: &Json| value.number()?.partial_cmp(&bound.number()?);
        tests.entries().iter().all(|(test, given)| match &**test {
            "equals" => is_same(&value, given),
            "notEquals" => !is_same(&value, given),
            "in" => is_among(given, &value),
            "contains" => is_among(&value, given) || value.string().is_some_and(|text| text.contains(&given.plain())),
            "exists" => given.bool() != Some(value.is_null()),
            "above" => order(given).is_some_and(|order| order.is_gt()),
            "below" => order(given).is_some_and(|order| order.is_lt()),
            _ => true,
        })
    }
}
