//! Headless Chromium, driven over its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::{Sandbox, eventually, spawn};

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync --user-data-dir=profile";

pub struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    events: Vec<Value>,
    /// A socket's path is short, and one in the sandbox may not fit.
    _temp: tempfile::TempDir,
}

impl Browser {
    /// Uses the program in `CHROMIUM`, which `scripts/test-browser.sh` sets.
    pub fn open(sandbox: &Sandbox, page: &Path) -> Self {
        let program = std::env::var("CHROMIUM").expect("CHROMIUM names the browser");
        let as_root = if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "" };
        let temp = tempfile::tempdir().unwrap();
        let mut command = sandbox.bare_command("/bin/sh");
        command.args([
            "-c",
            &format!("exec \"$0\" {FLAGS} {as_root} 3<&0 4>&1 >browser.log 2>&1 </dev/null"),
            &program,
        ]);
        command.env("HOME", sandbox.outside("tmp")).env("TMPDIR", temp.path()).env("PATH", "/usr/bin:/bin");
        let mut child = spawn(command.stdin(Stdio::piped()));
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Self { child, replies, session: None, events: Vec::new(), _temp: temp };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        let mut attached = browser.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }));
        browser.session = Some(attached["sessionId"].take());
        for domain in ["Network", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.set_width(1200);
        browser.call("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
        eventually("the page loads", || browser.evaluate("location.protocol + document.readyState") == "file:complete");
        browser
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut request = json!({ "id": 1, "method": method, "params": params });
        self.session.iter().for_each(|session| request["sessionId"] = session.clone());
        self.child.stdin.as_ref().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert!(bytes.pop().is_some(), "the browser has ended");
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == 1 {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    #[track_caller]
    pub fn evaluate(&mut self, script: &str) -> Value {
        let mut answer = self.call("Runtime.evaluate", json!({ "expression": script, "returnByValue": true }));
        assert!(answer["exceptionDetails"].is_null(), "{script}: {answer}");
        answer["result"]["value"].take()
    }

    /// The text of each visible element that `selector` finds.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let script = format!(
            "[...document.querySelectorAll({selector:?})].filter(e => e.checkVisibility()).map(e => e.innerText)"
        );
        serde_json::from_value(self.evaluate(&script)).unwrap()
    }

    /// With the mouse, near the top of the first such element whose text starts with `text`.
    pub fn click(&mut self, selector: &str, text: &str) {
        let point = self.evaluate(&format!(
            "{{ const e = [...document.querySelectorAll({selector:?})].find(e => e.innerText.startsWith({text:?}));
                e.scrollIntoView({{ block: 'center' }});
                const box = e.getBoundingClientRect(); [box.x + box.width / 2, box.y + 8] }}"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Presses Tab or Enter.
    pub fn press(&mut self, key: &str) {
        let (code, text) = if key == "Enter" { (13, "\r") } else { (9, "") };
        for kind in ["keyDown", "keyUp"] {
            let event = json!({ "type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text });
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    pub fn set_width(&mut self, width: u32) {
        let metrics = json!({ "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    /// The parameters of each event of this kind so far.
    pub fn events(&self, method: &str) -> Vec<&Value> {
        self.events.iter().filter(|event| event["method"] == method).map(|event| &event["params"]).collect()
    }
}

impl Drop for Browser {
    /// Chromium ends, with its children, when its pipe closes; `wait` closes it.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
