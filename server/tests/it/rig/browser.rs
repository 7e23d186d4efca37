//! Headless Chromium, through the few calls of WebDriver that the tests need.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpStream},
    process::{Child, Command, Stdio},
    thread,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::until;

pub struct Browser {
    driver: Child,
    port: u16,
    /// The path that every call begins with.
    session: String,
}

impl Browser {
    pub fn open(url: &str) -> Self {
        let driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut browser = Self { driver: driver.expect("chromedriver runs"), port: 0, session: "/session".into() };
        let mut lines = BufReader::new(browser.driver.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = |line: String| line.split_once("successfully on port ")?.1.trim_end_matches('.').parse().ok();
        browser.port = lines.find_map(port).expect("chromedriver names its port");
        thread::spawn(|| lines.count());

        // Its sandbox cannot start as root or in most containers, and it opens only the test's own page.
        let args = ["--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1440,1000"];
        let wanted = json!({ "goog:chromeOptions": { "args": args }, "goog:loggingPrefs": { "browser": "ALL" } });
        let session = browser.post("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session = format!("/session/{}", session["sessionId"].as_str().unwrap());
        browser.post("/url", json!({ "url": url }));
        browser
    }

    /// The value of a JavaScript expression.
    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// Waits until an element that matches shows all of `texts`.
    #[track_caller]
    pub fn see(&self, selector: &str, texts: &[&str]) {
        let all = format!("[...document.querySelectorAll({selector:?})].map((element) => element.innerText)");
        let has_all = |shown: &Value| texts.iter().all(|text| shown.as_str().unwrap_or_default().contains(text));
        until(&format!("{selector} showed {texts:?}"), || self.evaluate(&all).as_array().unwrap().iter().any(has_all));
    }

    pub fn click(&self, selector: &str) {
        self.post(&format!("/element/{}/click", self.element(selector)), json!({}));
    }

    pub fn type_into(&self, selector: &str, text: &str) {
        self.post(&format!("/element/{}/value", self.element(selector)), json!({ "text": text }));
    }

    /// What has come to the console since the last call: errors, failed requests and breaches of the policy.
    pub fn console(&self) -> Value {
        self.post("/se/log", json!({ "type": "browser" }))
    }

    pub fn screenshot(&self, name: &str) {
        let png = BASE64_STANDARD.decode(self.call("GET", "/screenshot", "").unwrap().as_str().unwrap()).unwrap();
        std::fs::write(format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR")), png).unwrap();
    }

    fn element(&self, selector: &str) -> String {
        let found = self.post("/element", json!({ "using": "css selector", "value": selector }));
        found.as_object().unwrap().values().next().unwrap().as_str().unwrap().to_owned()
    }

    fn post(&self, path: &str, body: Value) -> Value {
        let value = self.call("POST", path, &body.to_string()).unwrap();
        assert!(value.get("error").is_none(), "{path} {body}: {value}");
        value
    }

    fn call(&self, method: &str, path: &str, body: &str) -> io::Result<Value> {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
        let headers = format!("Host: localhost\r\nContent-Length: {}\r\n", body.len());
        stream.write_all(format!("{method} {}{path} HTTP/1.1\r\n{headers}\r\n{body}", self.session).as_bytes())?;
        let mut response = BufReader::new(stream);
        let head = response.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let lengths = head.filter_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
        let length = lengths.last().unwrap_or(0);
        Ok(serde_json::from_reader::<_, Value>(response.take(length))?["value"].take())
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = (self.call("DELETE", "", ""), self.driver.kill(), self.driver.wait());
    }
}
