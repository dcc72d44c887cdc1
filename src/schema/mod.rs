//! Checking a value against a JSON Schema that a server wrote, from draft 4 to 2020-12, in bounded
//! time.
//!
//! A validator from a library can be neither stopped nor told that it need not know, and a server's
//! schema needs both. So all work here is paid from a budget, and a part that cannot be checked is
//! a *doubt*: the value is refused only if it is invalid however that part would come out. `format`
//! is an annotation, and is not checked.

mod arrays;
mod combinators;
mod decimal;
mod equality;
mod fault;
mod mend;
mod node;
mod objects;
mod pattern;
mod references;
mod scalars;
#[cfg(feature = "graphs")]
pub mod typescript;

use self::{fault::Fault, node::Node, pattern::Patterns};
use crate::{host::Verdict, json::Json};

const MAX_SCHEMA_BYTES: usize = 1 << 20;
/// Of schemas applied inside each other, which is what a reference in a circle runs into.
const MAX_DEPTH: usize = 200;
/// A step is about the work of looking at one member, or of reading this much text.
const BYTES_PER_STEP: usize = 32;

/// `Unusable` if nothing is wrong with the value as far as it could be checked.
pub fn check(schema: &Json, value: &Json) -> Verdict {
    if schema.text().len() > MAX_SCHEMA_BYTES {
        return Verdict::Unusable(format!(
            "the schema is larger than {MAX_SCHEMA_BYTES} bytes"
        ));
    }
    // What is learned about the schema on the way is dropped with this copy.
    let root = Node::new(schema.detached());
    let mut checker = Checker::new(&root, value);
    match checker.apply(&root, value) {
        Ok(_) => checker
            .doubt
            .map_or(Verdict::Valid, |doubt| Verdict::Unusable(doubt.into())),
        Err(Stop::Invalid(fault)) => Verdict::Invalid(fault.to_string()),
        Err(Stop::OverBudget) => Verdict::Unusable("the schema takes too long to apply".into()),
    }
}

/// `value` in the types that `schema` demands, if it has others. See [`mod@mend`].
pub fn mend(schema: &Json, value: &Json) -> Option<Json> {
    let root = (schema.text().len() <= MAX_SCHEMA_BYTES).then(|| Node::new(schema.detached()))?;
    Checker::new(&root, value).mend(&root, value, 0).ok()?
}

/// Enough to read any value once, and one of a usual size many times over.
fn budget_for(value: &Json) -> usize {
    const LEAST_STEPS: usize = 200_000;
    const USUAL_BYTES: usize = 1 << 20;
    let bytes = value.text().len();
    LEAST_STEPS + bytes + 3 * bytes.min(USUAL_BYTES)
}

/// Why something could not be checked.
type Doubt = &'static str;
const MALFORMED: Doubt = "a keyword has a value of the wrong kind";

enum Stop {
    Invalid(Fault),
    OverBudget,
}

type Checked<T = ()> = Result<T, Stop>;

/// The members or items of a value that a schema has looked at, for `unevaluatedProperties` and
/// `unevaluatedItems`.
#[derive(Default)]
struct Evaluated {
    places: Vec<usize>,
    /// There may be more.
    doubt: Option<Doubt>,
}

struct Checker<'a> {
    /// What `#` means: the nearest schema with an `$id`, or the root.
    resource: &'a Node,
    refs_hide_siblings: bool,
    steps_left: usize,
    depth: usize,
    /// Set once the value has been let past something that could not be checked.
    doubt: Option<Doubt>,
    patterns: Patterns,
}

impl<'a> Checker<'a> {
    fn new(root: &'a Node, value: &Json) -> Self {
        let dialect = root
            .get("$schema")
            .map_or("", |dialect| dialect.json.text());
        Self {
            resource: root,
            refs_hide_siblings: ["draft-04", "draft-06", "draft-07"]
                .iter()
                .any(|draft| dialect.contains(draft)),
            steps_left: budget_for(value),
            depth: 0,
            doubt: None,
            patterns: Patterns::default(),
        }
    }

    fn apply(&mut self, schema: &'a Node, value: &Json) -> Checked<Evaluated> {
        self.spend(2)?;
        let mut evaluated = Evaluated::default();
        match schema.json.bool() {
            Some(true) => {}
            Some(false) => self.require(false, || "It is not allowed.".into())?,
            None if !schema.json.is_object() => self.leave_unchecked(MALFORMED),
            None if self.depth == MAX_DEPTH => {
                self.leave_unchecked("the schema nests or refers too deeply")
            }
            None => {
                let outer = self.resource;
                self.resource = schema.as_resource().unwrap_or(outer);
                self.depth += 1;
                let checked = self.apply_keywords(schema, value, &mut evaluated);
                self.depth -= 1;
                self.resource = outer;
                checked?;
            }
        }
        Ok(evaluated)
    }

    /// The cheap keywords come first, so that a plain mistake is found even if the rest is over the
    /// budget.
    fn apply_keywords(
        &mut self,
        schema: &'a Node,
        value: &Json,
        evaluated: &mut Evaluated,
    ) -> Checked {
        if self.refs_hide_siblings && schema.get("$ref").is_some() {
            return self.check_references(schema, value, evaluated);
        }
        self.check_type(schema, value)?;
        self.check_choices(schema, value)?;
        match value.text().as_bytes().first() {
            Some(b'{') => self.check_object(schema, value, evaluated)?,
            Some(b'[') => self.check_array(schema, value, evaluated)?,
            Some(b'"') => self.check_string(schema, value)?,
            Some(b'-' | b'0'..=b'9') => self.check_number(schema, value)?,
            _ => {}
        }
        self.check_references(schema, value, evaluated)?;
        self.check_combinators(schema, value, evaluated)?;
        self.check_unevaluated(schema, value, evaluated)
    }

    /// For a schema that must hold of the same value as the one that it stands in.
    fn apply_in_place(
        &mut self,
        schema: &'a Node,
        value: &Json,
        evaluated: &mut Evaluated,
    ) -> Checked {
        let more = self.apply(schema, value)?;
        self.merge(evaluated, more)
    }

    fn merge(&mut self, evaluated: &mut Evaluated, more: Evaluated) -> Checked {
        self.spend(more.places.len() / 8)?;
        evaluated.places.extend(more.places);
        evaluated.doubt = evaluated.doubt.or(more.doubt);
        Ok(())
    }

    /// For a member or an item, whose `name` goes in front of the place of any fault.
    fn apply_to_part(&mut self, schema: &'a Node, part: &Json, name: &dyn ToString) -> Checked {
        match self.apply(schema, part) {
            Ok(_) => Ok(()),
            Err(Stop::Invalid(fault)) => Err(Stop::Invalid(fault.inside(name.to_string()))),
            Err(stop) => Err(stop),
        }
    }

    fn check_unevaluated(
        &mut self,
        schema: &'a Node,
        value: &Json,
        evaluated: &mut Evaluated,
    ) -> Checked {
        let keyword = if value.is_object() {
            "unevaluatedProperties"
        } else {
            "unevaluatedItems"
        };
        let Some(rest) = schema
            .get(keyword)
            .filter(|_| value.is_object() || value.is_array())
        else {
            return Ok(());
        };
        if let Some(doubt) = self.doubt.or(evaluated.doubt) {
            self.leave_unchecked(doubt);
            return Ok(());
        }
        self.spend(evaluated.places.len())?;
        let seen = std::mem::take(&mut evaluated.places)
            .into_iter()
            .collect::<std::collections::BTreeSet<_>>();
        for (place, (name, member)) in self.members(value)?.iter().enumerate() {
            if !seen.contains(&place) {
                self.apply_to_part(rest, member, name)?;
            }
            evaluated.places.push(place);
        }
        for (place, item) in value.each_item().into_iter().flatten().enumerate() {
            self.spend(1)?;
            if !seen.contains(&place) {
                self.apply_to_part(rest, &item, &place)?;
            }
            evaluated.places.push(place);
        }
        Ok(())
    }

    fn spend(&mut self, steps: usize) -> Checked {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Stop::OverBudget)?;
        Ok(())
    }

    /// Pays for going over the text of `json` once.
    fn spend_on(&mut self, json: &Json) -> Checked {
        self.spend(1 + json.text().len() / BYTES_PER_STEP)
    }

    fn require(&mut self, holds: bool, reason: impl FnOnce() -> String) -> Checked {
        if holds {
            return Ok(());
        }
        let reason = reason();
        self.spend(2 + reason.len() / BYTES_PER_STEP)?;
        Err(Stop::Invalid(Fault::new(reason)))
    }

    fn leave_unchecked(&mut self, why: Doubt) {
        self.doubt.get_or_insert(why);
    }

    /// A part of the schema as `read` takes it. One of another kind is left unchecked.
    fn read<T>(&mut self, part: Option<&Node>, read: fn(&Json) -> Option<T>) -> Checked<Option<T>> {
        let Some(part) = part else { return Ok(None) };
        self.spend_on(&part.json)?;
        let value = read(&part.json);
        if value.is_none() {
            self.leave_unchecked(MALFORMED);
        }
        Ok(value)
    }

    /// The items of a keyword whose value must be an array.
    fn list(&mut self, keyword: Option<&'a Node>) -> Option<&'a [Node]> {
        let items = keyword?.items();
        if items.is_none() {
            self.leave_unchecked(MALFORMED);
        }
        items
    }

    /// Checks a length or a count against the keywords for its least and its most.
    fn check_size(
        &mut self,
        schema: &Node,
        [least, most]: [&str; 2],
        size: usize,
        unit: &str,
    ) -> Checked {
        if let Some(least) = self.read(schema.get(least), Json::number)? {
            self.require(size as f64 >= least, || {
                format!("It has too few {unit} ({size} < {}).", Json::of(&least))
            })?;
        }
        if let Some(most) = self.read(schema.get(most), Json::number)? {
            self.require(size as f64 <= most, || {
                format!("It has too many {unit} ({size} > {}).", Json::of(&most))
            })?;
        }
        Ok(())
    }
}
