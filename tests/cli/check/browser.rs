//! A headless Chromium, driven over its DevTools pipe with real keys, a real history and no socket.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

/// What every script may use.
const PRELUDE: &str = "
    const all = (selector) => [...document.querySelectorAll(selector)];
    const one = (selector) => document.querySelector(selector);
    const texts = (selector) => all(selector).map((it) => it.textContent.trim());";

pub(super) struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub(super) fn open(page: &Path, width: u32) -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut chromium = Command::new("sh");
        // It reads commands from descriptor 3, and answers on 4.
        chromium.args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"]);
        chromium.args(["--headless", "--disable-gpu", "--no-first-run", "--remote-debugging-pipe"]);
        chromium.args(["--disable-background-networking", "--disable-component-update"]);
        chromium.args([
            "--disable-sync",
            "--disable-quic",
            "--host-resolver-rules=MAP * ~NOTFOUND",
        ]);
        chromium.arg(format!("--user-data-dir={}", profile.path().display()));
        // Chromium refuses to start as root with its sandbox on.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&profile.path().metadata().unwrap()) == 0 {
            chromium.arg("--no-sandbox");
        }
        let mut process = chromium.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut this = Self { process, replies, session: Value::Null, calls: 0, _profile: profile };

        let mut tab = this.call("Target.createTarget", json!({ "url": "about:blank" }));
        tab["flatten"] = json!(true);
        this.session = this.call("Target.attachToTarget", tab)["sessionId"].take();
        this.call("Page.enable", json!({}));
        this.call("Runtime.enable", json!({}));
        let window =
            json!({ "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false });
        this.call("Emulation.setDeviceMetricsOverride", window);
        this.visit(&format!("file://{}", page.display()));
        this
    }

    pub(super) fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": parameters });
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        write!(self.process.stdin.as_mut().unwrap(), "{request}\0").unwrap();
        let mut reply = self.wait_for("id", &request["id"]);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    fn wait_for(&mut self, field: &str, value: &Value) -> Value {
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "Chromium has ended");
            let message: Value = serde_json::from_slice(&bytes).unwrap();
            assert_ne!(message["method"], "Runtime.exceptionThrown", "{message}");
            if message[field] == *value {
                return message;
            }
        }
    }

    /// Loads an address afresh, as one does who was sent a link.
    pub(super) fn visit(&mut self, address: &str) {
        for url in ["about:blank", address] {
            self.load("Page.navigate", json!({ "url": url }));
        }
    }

    pub(super) fn load(&mut self, method: &str, parameters: Value) {
        self.call(method, parameters);
        self.wait_for("method", &json!("Page.loadEventFired"));
    }

    /// The value of an expression.
    #[track_caller]
    pub(super) fn see(&mut self, expression: &str) -> Value {
        let expression = format!("{{ {PRELUDE} {expression} }}");
        let request =
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut reply = self.call("Runtime.evaluate", request);
        assert!(reply["exceptionDetails"].is_null(), "{reply}");
        reply["result"]["value"].take()
    }

    /// Clicks with the mouse, so what covers the element gets the click.
    #[track_caller]
    pub(super) fn click(&mut self, selector: &str) {
        let point = self.see(&format!(
            "const it = one({selector:?}); it.scrollIntoView({{ block: 'nearest', inline: 'nearest' }});
            const box = it.getClientRects()[0]; [box.x + box.width / 2, box.y + box.height / 2]"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Puts the focus on a control, selects its text if it has any, and types.
    #[track_caller]
    pub(super) fn type_in(&mut self, selector: &str, text: &str) {
        self.see(&format!("const it = one({selector:?}); it.focus(); it.select?.()"));
        for key in text.chars() {
            let code = if key == ' ' { 32 } else { 0 };
            for kind in ["keyDown", "keyUp"] {
                let event =
                    json!({ "type": kind, "key": key, "text": key, "windowsVirtualKeyCode": code });
                self.call("Input.dispatchKeyEvent", event);
            }
        }
    }

    pub(super) fn back(&mut self) {
        self.see("new Promise((done) => { addEventListener('popstate', () => done()); history.back(); })");
    }

    /// Saves what the window shows, if `CILPLAN_SCREENSHOTS` names a folder for it.
    pub(super) fn screenshot(&mut self, name: &str) {
        let Some(folder) = std::env::var_os("CILPLAN_SCREENSHOTS") else { return };
        let encoded = self.call("Page.captureScreenshot", json!({}))["data"].take();
        let bytes = self.see(&format!("[...atob({encoded})].map((it) => it.charCodeAt(0))"));
        let bytes: Vec<u8> = serde_json::from_value(bytes).unwrap();
        std::fs::write(Path::new(&folder).join(format!("{name}.png")), bytes).unwrap();
    }
}

impl Drop for Browser {
    /// It ends when its pipe is closed.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
