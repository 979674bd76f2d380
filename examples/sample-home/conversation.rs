//! One session's rows, and the events in which OpenCode repeats each update of them.
//!
//! The means and chances give the mix that users report: about 105 events and 950 KB a session, of which 7% stay.

use anyhow::Result;
use rusqlite::Params;
use serde_json::{Value, json};

use crate::Millis;
use crate::database::Database;
use crate::dice::Dice;
use crate::topics::{self, PROJECTS, Project};

/// Each with its price in dollars for a million tokens of input. Output costs five times that.
const MODELS: [(&str, f64); 3] = [("coder-large", 3.0), ("coder-small", 0.8), ("reasoner", 15.0)];
/// How often a running command, or the diff of a turn in progress, is logged.
const STREAMED_COPIES: usize = 14;

pub struct Conversation<'a> {
    db: &'a Database,
    dice: &'a mut Dice,
    project: &'static Project,
    subject: &'static str,
    id: String,
    title: String,
    model: (&'static str, f64),
    time: Millis,
    next_event: i64,
    prompts: Vec<String>,
    tokens: (i64, i64),
}

impl<'a> Conversation<'a> {
    /// Writes a session that starts at `time`, with its subagents.
    pub fn write(db: &'a Database, dice: &'a mut Dice, project: &'static Project, time: Millis) -> Result<()> {
        let subject = project.subject(dice);
        let mut session = Self::start(db, dice, project, subject, None, time)?;
        for _ in 0..2 + session.dice.around(4.2).min(40) {
            session.turn()?;
            if session.prompts.len() > 2 && session.dice.percent(16) {
                session.compact()?;
            }
        }
        // A pending revert pins its project's snapshot store, so only one project has any.
        if project.id == PROJECTS[2].id && session.dice.percent(15) {
            let revert = json!({ "messageID": session.prompts.last(), "snapshot": session.dice.hash(), "diff": "" });
            session.execute("UPDATE session SET revert = ?2 WHERE id = ?1", (&session.id, revert.to_string()))?;
        }
        session.finish()
    }

    fn start(
        db: &'a Database,
        dice: &'a mut Dice,
        project: &'static Project,
        subject: &'static str,
        parent: Option<&str>,
        time: Millis,
    ) -> Result<Self> {
        let title = if parent.is_some() { topics::errand(subject, dice) } else { topics::title(subject, dice) };
        let (id, model) = (dice.id("ses", time), *dice.common(&MODELS));
        let mut new =
            Self { db, dice, project, subject, id, title, model, time, next_event: 0, prompts: vec![], tokens: (0, 0) };
        let model = json!({ "id": model.0, "providerID": "sample" }).to_string();
        new.execute(
            "INSERT INTO session (id, project_id, parent_id, slug, directory, path, title, version, agent, model,
                time_created, time_updated) VALUES (?1, ?2, ?3, ?4, ?5, '', ?6, '1.19.5', 'build', ?7, ?8, ?8)",
            (&new.id, project.id, parent, new.slug(), project.directory, &new.title, model, time),
        )?;
        new.session_event("session.created.1")?;
        Ok(new)
    }

    fn finish(self) -> Result<()> {
        self.execute(
            "UPDATE session SET time_updated = ?2, cost = ?3, tokens_input = ?4, tokens_output = ?5 WHERE id = ?1",
            (&self.id, self.time, self.cost(self.tokens), self.tokens.0, self.tokens.1),
        )?;
        self.execute("INSERT INTO event_sequence (aggregate_id, seq) VALUES (?1, ?2)", (&self.id, self.next_event - 1))
    }

    fn turn(&mut self) -> Result<()> {
        let file = format!("src/{}.ts", self.slug());
        let edits = self.dice.percent(14);
        let diffs = if edits { self.diffs(&file, 7_000.0) } else { json!([]) };
        let prompt = self.prompt(&diffs)?;
        let request = format!("About the {}:\n{}", self.subject, self.dice.prose(1_200.0));
        self.part(&prompt, &format!(r#""type":"text","text":{}"#, json!(request)))?;
        self.prompts.push(prompt.clone());

        self.reply(&prompt, r#""mode":"build","agent":"build""#, |session, reply| {
            if edits {
                session.edit(&prompt, reply, &file)?;
            }
            if session.dice.percent(15) {
                session.command(reply)?;
            }
            if session.dice.percent(2) { session.delegate(reply) } else { Ok(()) }
        })
    }

    /// Summarises all but the last turn. Now and then the summary fails, and the history is still needed.
    fn compact(&mut self) -> Result<()> {
        let request = self.prompt(&json!([]))?;
        let tail = json!(self.prompts.last());
        self.part(&request, &format!(r#""type":"compaction","auto":true,"tail_start_id":{tail}"#))?;
        let error =
            if self.dice.percent(10) { r#","error":{"name":"APIError","data":{"message":"busy"}}"# } else { "" };
        self.reply(&request, &format!(r#""mode":"compaction","agent":"compaction","summary":true{error}"#), |_, _| {
            Ok(())
        })
    }

    fn prompt(&mut self, diffs: &Value) -> Result<String> {
        self.time += self.dice.rng.i64(10_000..120_000);
        self.session_event("session.updated.1")?;
        self.message(&self.prompt_fields(diffs))
    }

    fn prompt_fields(&self, diffs: &Value) -> String {
        let model = json!({ "providerID": "sample", "modelID": self.model.0 });
        let time = self.time;
        format!(
            r#""role":"user","time":{{"created":{time}}},"agent":"build","model":{model},"summary":{{"diffs":{diffs}}}"#
        )
    }

    fn reply(&mut self, prompt: &str, mode: &str, work: impl FnOnce(&mut Self, &str) -> Result<()>) -> Result<()> {
        let (input, output) = (self.dice.rng.i64(2_000..60_000), self.dice.rng.i64(100..2_000));
        self.tokens = (self.tokens.0 + input, self.tokens.1 + output);
        let tokens = json!({ "input": input, "output": output, "reasoning": 0, "cache": { "read": 0, "write": 0 } });
        let spent = format!(r#""cost":{},"tokens":{tokens}"#, self.cost((input, output)));
        let path = json!({ "cwd": self.project.directory, "root": self.project.directory });
        let (model, time) = (self.model.0, json!({ "created": self.time + 1, "completed": self.time + 9_000 }));
        let reply = self.message(&format!(
            r#""parentID":"{prompt}","role":"assistant",{mode},"path":{path},{spent},"modelID":"{model}","providerID":"sample","time":{time},"finish":"stop""#
        ))?;
        let snapshot = self.dice.hash();
        self.part(&reply, &format!(r#""snapshot":"{snapshot}","type":"step-start""#))?;
        work(self, &reply)?;
        let answer = json!(self.dice.prose(2_700.0));
        self.part(&reply, &format!(r#""type":"text","text":{answer}"#))?;
        self.part(&reply, &format!(r#""reason":"stop","snapshot":"{snapshot}","type":"step-finish",{spent}"#))?;
        self.session_event("session.updated.1")
    }

    fn edit(&mut self, prompt: &str, reply: &str, file: &str) -> Result<()> {
        let path = format!("{}/{file}", self.project.directory);
        let input = json!({ "filePath": path, "content": self.dice.code(3_000.0) });
        self.tool(reply, "write", &input, &json!("Wrote the file."))?;
        let hash = self.dice.hash();
        self.part(reply, &format!(r#""type":"patch","hash":"{hash}","files":["{path}"]"#))?;
        let so_far = self.diffs(file, 52_000.0);
        self.message_events(prompt, &self.prompt_fields(&so_far), STREAMED_COPIES)
    }

    fn diffs(&mut self, file: &str, mean_bytes: f64) -> Value {
        let added = self.dice.code(mean_bytes);
        let lines = added.lines().count();
        let patch =
            format!("--- {file}\n+++ {file}\n@@ -0,0 +1,{lines} @@\n+{}", added.trim_end().replace('\n', "\n+"));
        json!([{ "file": file, "patch": patch, "additions": lines, "deletions": 0, "status": "added" }])
    }

    fn command(&mut self, reply: &str) -> Result<()> {
        let (input, output) = (json!({ "command": "git grep -h await" }), json!(self.dice.code(15_000.0)));
        let part = self.tool(reply, "bash", &input, &output)?;
        let so_far = json!(self.dice.code(17_000.0));
        let state = format!(r#"{{"status":"running","input":{input},"metadata":{{"output":{so_far}}}}}"#);
        self.part_events(&part, reply, &format!(r#""type":"tool","tool":"bash","state":{state}"#), STREAMED_COPIES)
    }

    fn delegate(&mut self, reply: &str) -> Result<()> {
        let mut subagent =
            Conversation::start(self.db, self.dice, self.project, self.subject, Some(&self.id), self.time)?;
        subagent.turn()?;
        let (input, output) = (json!({ "description": subagent.title }), json!(format!("task_id: {}", subagent.id)));
        self.time = subagent.time;
        subagent.finish()?;
        self.tool(reply, "task", &input, &output).map(drop)
    }

    fn tool(&mut self, reply: &str, name: &str, input: &Value, output: &Value) -> Result<String> {
        let (call, time) = (self.dice.rng.u32(..), json!({ "start": self.time, "end": self.time + 800 }));
        let state = format!(
            r#"{{"status":"completed","input":{input},"output":{output},"title":"","metadata":{{}},"time":{time}}}"#
        );
        self.part(reply, &format!(r#""type":"tool","tool":"{name}","callID":"call_{call:x}","state":{state}"#))
    }

    /// Here and below, `fields` is a JSON object without its braces. Returns the new row's id.
    fn message(&mut self, fields: &str) -> Result<String> {
        let id = self.next_id("msg");
        let row = (&id, &self.id, self.time, format!("{{{fields}}}"));
        self.execute("INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)", row)?;
        self.message_events(&id, fields, 3)?;
        Ok(id)
    }

    fn part(&mut self, message: &str, fields: &str) -> Result<String> {
        let id = self.next_id("prt");
        let row = (&id, message, &self.id, self.time, format!("{{{fields}}}"));
        self.execute("INSERT INTO part VALUES (?1, ?2, ?3, ?4, ?4, ?5)", row)?;
        self.part_events(&id, message, fields, 1)?;
        Ok(id)
    }

    fn message_events(&mut self, id: &str, fields: &str, copies: usize) -> Result<()> {
        let info = format!(r#""info":{{"id":"{id}","sessionID":"{}",{fields}}}"#, self.id);
        self.events("message.updated.1", &info, copies)
    }

    fn part_events(&mut self, id: &str, message: &str, fields: &str, copies: usize) -> Result<()> {
        let part = format!(r#""part":{{"id":"{id}","sessionID":"{}","messageID":"{message}",{fields}}}"#, self.id);
        self.events("message.part.updated.1", &part, copies)
    }

    fn session_event(&mut self, kind: &str) -> Result<()> {
        let info = json!({
            "id": self.id, "slug": self.slug(), "projectID": self.project.id, "directory": self.project.directory,
            "title": self.title, "version": "1.19.5", "cost": self.cost(self.tokens), "time": { "updated": self.time },
            "tokens": { "input": self.tokens.0, "output": self.tokens.1 },
        });
        self.events(kind, &format!(r#""info":{info}"#), 1)
    }

    fn events(&mut self, kind: &str, fields: &str, copies: usize) -> Result<()> {
        if self.db.is_pruned && self.next_event > 0 {
            return Ok(());
        }
        let data = format!(r#"{{"sessionID":"{}",{fields}}}"#, self.id);
        for _ in 0..copies {
            let id = self.next_id("evt");
            self.execute(
                "INSERT INTO event VALUES (?1, ?2, ?3, ?4, ?5)",
                (id, &self.id, self.next_event, kind, &data),
            )?;
            self.next_event += 1;
        }
        Ok(())
    }

    fn next_id(&mut self, prefix: &str) -> String {
        self.time += 1;
        self.dice.id(prefix, self.time)
    }

    fn slug(&self) -> String {
        self.subject.to_lowercase().replace(' ', "-")
    }

    fn cost(&self, (input, output): (i64, i64)) -> f64 {
        ((input + 5 * output) as f64 * self.model.1).round() / 1e6
    }

    fn execute(&self, sql: &str, values: impl Params) -> Result<()> {
        self.db.connection.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }
}
