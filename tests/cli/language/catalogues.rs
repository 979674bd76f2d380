//! Holds the English catalogues, the Spanish ones and the code against each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fluent_syntax::ast::{Entry, Expression, InlineExpression, Pattern, PatternElement, VariantKey};
use regex::Regex;

use crate::layers::sources;

type Names = BTreeSet<String>;

/// The variables of a message or of its hint.
#[derive(Debug, Default)]
struct Variables {
    shown: Names,
    /// Those that choose a variant. One language may need a plural where the other does not.
    choosing: Names,
    /// The variants that the code chooses, each as `variable=key`. Plural forms are not among them.
    cases: Names,
}

impl Variables {
    fn of(pattern: &Pattern<&str>) -> Self {
        let mut variables = Self::default();
        variables.add(pattern);
        variables
    }

    fn add(&mut self, pattern: &Pattern<&str>) {
        for element in &pattern.elements {
            let PatternElement::Placeable { expression } = element else { continue };
            match expression {
                Expression::Inline(InlineExpression::StringLiteral { .. }) => {}
                Expression::Inline(InlineExpression::VariableReference { id }) => {
                    self.shown.insert(id.name.into());
                }
                Expression::Select { selector: InlineExpression::VariableReference { id }, variants } => {
                    self.choosing.insert(id.name.into());
                    for variant in variants {
                        if let VariantKey::Identifier { name } = variant.key
                            && !["one", "other"].contains(&name)
                        {
                            self.cases.insert(format!("{}={name}", id.name));
                        }
                        self.add(&variant.value);
                    }
                }
                other => panic!("a message is a whole sentence, and refers only to its variables: {other:?}"),
            }
        }
    }
}

/// The variables of every message of a language by its id, and those of every hint by `ID.hint`.
fn catalogue(language: &str) -> BTreeMap<String, Variables> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/ui/wording").join(language);
    let files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let names: Vec<_> = files.iter().map(|file| file.file_stem().unwrap().to_str().unwrap()).collect();
    let mut messages = BTreeMap::new();
    for (file, name) in files.iter().zip(&names) {
        let source = std::fs::read_to_string(file).unwrap();
        let resource = fluent_syntax::parser::parse(source.as_str());
        let resource = resource.unwrap_or_else(|(_, errors)| panic!("{}: {errors:?}", file.display()));
        for entry in resource.body {
            let Entry::Message(message) = entry else { continue };
            let id = message.id.name;
            let searched = names.iter().filter(|name| id.starts_with(**name)).max_by_key(|name| name.len());
            assert_eq!(searched, Some(name), "{id} would not be looked for in {}", file.display());
            let earlier = messages.insert(id.to_owned(), Variables::of(&message.value.expect(id)));
            assert!(earlier.is_none(), "{id} is in {language}/ twice");
            for attribute in message.attributes {
                assert_eq!(attribute.id.name, "hint", "{id} has an attribute that is never shown");
                messages.insert(format!("{id}.hint"), Variables::of(&attribute.value));
            }
        }
    }
    messages
}

/// A place in the code that asks for a message.
struct Use {
    file: String,
    id: String,
    arguments: Names,
    takes_hint: bool,
}

fn uses() -> Vec<Use> {
    let call = Regex::new(r#"\b(text|phrase|tr)!\(\s*"([^"]*)""#).unwrap();
    let mut uses = Vec::new();
    for (file, code) in sources() {
        for found in call.captures_iter(&code) {
            let arguments = argument_names(&code[found.get_match().end()..]);
            uses.push(Use { file: file.clone(), id: found[2].into(), arguments, takes_hint: &found[1] == "text" });
        }
    }
    uses
}

/// The names in `, a, b = f(x, y))`, up to the bracket that ends the call.
fn argument_names(code: &str) -> Names {
    static TOKEN: std::sync::LazyLock<Regex> =
        std::sync::LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|'.'|[(\[{}\])]|,\s*(\w+)"#).unwrap());
    let mut names = Names::new();
    let mut depth = 0;
    for token in TOKEN.captures_iter(code) {
        match &token[0] {
            "(" | "[" | "{" => depth += 1,
            ")" if depth == 0 => break,
            ")" | "]" | "}" => depth -= 1,
            _ if depth == 0 => names.extend(token.get(1).map(|name| name.as_str().to_owned())),
            _ => {}
        }
    }
    names
}

#[test]
fn every_message_has_a_translation_with_the_same_placeholders() {
    let (english, spanish) = (catalogue("en"), catalogue("es"));
    let mut faults = Vec::new();
    for (id, original) in &english {
        match spanish.get(id) {
            None => faults.push(format!("{id} has no translation")),
            Some(translation) if (&translation.shown, &translation.cases) != (&original.shown, &original.cases) => {
                faults.push(format!("{id} has {original:?} in English, and {translation:?} in Spanish"));
            }
            Some(_) => {}
        }
    }
    faults.extend(spanish.keys().filter(|id| !english.contains_key(*id)).map(|id| format!("{id} has no original")));
    assert!(!english.is_empty() && faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_code_and_the_catalogues_agree_on_ids_and_arguments() {
    let (english, spanish, uses) = (catalogue("en"), catalogue("es"), uses());
    let mut faults = Vec::new();
    for Use { file, id, arguments, takes_hint } in &uses {
        let hint = format!("{id}.hint");
        let parts = [english.get(id), english.get(&hint), spanish.get(id), spanish.get(&hint)].into_iter().flatten();
        let needed: Names = parts.flat_map(|part| part.shown.union(&part.choosing)).cloned().collect();
        if !english.contains_key(id) {
            faults.push(format!("{file}: there is no message {id}"));
        } else if needed != *arguments {
            faults.push(format!("{file}: {id} needs {needed:?}, and is given {arguments:?}"));
        } else if english.contains_key(&hint) && !takes_hint {
            faults.push(format!("{file}: the hint of {id} is lost without `text!`"));
        }
    }
    let used: Names = uses.into_iter().map(|found| found.id).collect();
    let unused = english.keys().filter(|id| !used.contains(id.trim_end_matches(".hint")));
    faults.extend(unused.map(|id| format!("{id} is never used")));
    assert!(!used.is_empty() && faults.is_empty(), "{faults:#?}");
}
