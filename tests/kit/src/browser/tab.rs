//! One page, used as a person would use it. Controls are found by the names that a screen reader
//! gives them, and are worked by real taps, clicks and keys.

use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Browser;
use crate::until_true;

/// An expression for the controls that are drawn.
const CONTROLS: &str =
    "[...document.querySelectorAll('a, button, input, select, textarea, summary')]
    .filter(each => each.checkVisibility())";

/// This scrolls to a control, and returns its centre if it is at rest and nothing covers it.
/// Among several it takes the closest to the text `near`, then one with exactly that name, and
/// then one that is not a link.
/// The page may still move before the click. Then no other control gets it, and `hasClicked` is false.
const LOCATE: &str = "async (controls, name, near) => {
    const distance = node => node ? (node.textContent.includes(near) ? 0 : 1 + distance(node.parentElement)) : Infinity;
    const [control] = controls
        .filter(each => each.computedName.trim().startsWith(name) && distance(each) < Infinity)
        .sort((a, b) => distance(a) - distance(b)
            || (b.computedName === name) - (a.computedName === name) || a.matches('a') - b.matches('a'));
    if (!control || control.matches(':disabled, [aria-disabled=true]')) return null;
    const centre = () => {
        const [box] = control.getClientRects();
        return box && { x: box.x + box.width / 2, y: box.y + box.height / 2 };
    };
    const isAt = point => point && control.contains(document.elementFromPoint(point.x, point.y));
    if (!isAt(centre())) control.scrollIntoView({ block: 'center', behavior: 'instant' });
    const before = centre();
    await new Promise(requestAnimationFrame);
    const point = centre();
    if (!isAt(point) || point.y !== before?.y) return null;
    globalThis.hasClicked = new Promise(resolve => {
        const signal = AbortSignal.timeout(5000);
        signal.onabort = () => resolve(false);
        addEventListener('click', event => {
            if (!control.contains(event.target)) event.preventDefault(), event.stopPropagation();
            resolve(!event.defaultPrevented);
        }, { capture: true, once: true, signal });
    });
    return point;
}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// 360 by 740, with a touch screen.
    Phone,
    /// 1600 by 900, with a mouse.
    Desktop,
}

pub struct Tab<'a> {
    browser: &'a Browser<'a>,
    target: Value,
    session: String,
    size: Size,
}

impl Browser<'_> {
    /// Opens a tab in a window of its own, so that all tabs are in view.
    #[track_caller]
    pub fn open(&self, address: &str, size: Size) -> Tab<'_> {
        let call = |method, params| self.call(None, method, params).expect("a new tab");
        let window = json!({ "url": "about:blank", "newWindow": true });
        let target = call("Target.createTarget", window)["targetId"].take();
        let attached =
            call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }));
        let session = attached["sessionId"].as_str().expect("a session").to_owned();
        let tab = Tab { browser: self, target, session, size };
        for method in ["Runtime.enable", "Log.enable", "Page.enable"] {
            tab.call(method, json!({}));
        }
        let is_phone = size == Size::Phone;
        let (width, height) = if is_phone { (360, 740) } else { (1600, 900) };
        tab.resize(width, height);
        tab.call("Emulation.setTouchEmulationEnabled", json!({ "enabled": is_phone }));
        tab.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        tab.go(address);
        tab
    }
}

impl Tab<'_> {
    /// Calls a method of the DevTools protocol.
    #[track_caller]
    pub fn call(&self, method: &str, params: Value) -> Value {
        self.browser.call(Some(&self.session), method, params).expect("a result")
    }

    #[track_caller]
    pub fn go(&self, address: &str) {
        let result = self.call("Page.navigate", json!({ "url": address }));
        assert!(result["errorText"].is_null(), "the page did not load: {result}");
    }

    pub fn resize(&self, width: u32, height: u32) {
        let mobile = self.size == Size::Phone;
        let metrics =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": mobile });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    /// The scheme is `light` or `dark`.
    pub fn prefer_colours(&self, scheme: &str) {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        self.call("Emulation.setEmulatedMedia", json!({ "features": features }));
    }

    /// Returns the value of a JavaScript expression, and waits for it if it is a promise.
    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        self.try_evaluate(expression).expect("a value")
    }

    fn try_evaluate(&self, expression: &str) -> Result<Value, String> {
        let params =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let mut outcome = self.browser.call(Some(&self.session), "Runtime.evaluate", params)?;
        match outcome.get("exceptionDetails") {
            Some(exception) => Err(format!("`{expression}` threw {exception}")),
            None => Ok(outcome["result"]["value"].take()),
        }
    }

    /// Returns the text that is drawn, whether or not it is scrolled into view.
    pub fn text(&self) -> String {
        self.evaluate("document.body?.innerText").as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn await_text(&self, text: &str) {
        until_true(&format!("the page to show {text:?}"), || self.text().contains(text));
    }

    #[track_caller]
    pub fn await_gone(&self, text: &str) {
        until_true(&format!("the page to lose {text:?}"), || !self.text().contains(text));
    }

    /// Waits until a JavaScript expression is true.
    #[track_caller]
    pub fn await_true(&self, expression: &str) {
        until_true(expression, || self.evaluate(expression) == true);
    }

    /// Taps or clicks the first control whose name starts with `name`, once it is enabled.
    #[track_caller]
    pub fn click(&self, name: &str) {
        self.click_near("", name);
    }

    /// Does as [`Self::click`], with the control that is closest to the text `near`.
    #[track_caller]
    pub fn click_near(&self, near: &str, name: &str) {
        let locate = format!("({LOCATE})({CONTROLS}, {}, {})", json!(name), json!(near));
        until_true(&format!("the control {name:?} near {near:?}"), || {
            let point = self.evaluate(&locate);
            point.is_object() && self.click_at(&point)
        });
    }

    fn click_at(&self, point: &Value) -> bool {
        if self.size == Size::Phone {
            for (kind, points) in [("touchStart", json!([point])), ("touchEnd", json!([]))] {
                self.call(
                    "Input.dispatchTouchEvent",
                    json!({ "type": kind, "touchPoints": points }),
                );
            }
        } else {
            let (x, y) = (&point["x"], &point["y"]);
            for kind in ["mousePressed", "mouseReleased"] {
                let event =
                    json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
                self.call("Input.dispatchMouseEvent", event);
            }
        }
        self.evaluate("hasClicked") == true
    }

    /// Replaces the text of the field with this name.
    #[track_caller]
    pub fn fill(&self, name: &str, text: &str) {
        self.click(name);
        self.await_true("document.activeElement.matches('input, textarea')");
        self.evaluate("document.activeElement.select()");
        self.call("Input.insertText", json!({ "text": text }));
    }

    pub fn press_enter(&self) {
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({ "type": kind, "key": "Enter", "windowsVirtualKeyCode": 13, "text": "\r" });
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Returns the name of each control that is drawn.
    pub fn controls(&self) -> Vec<String> {
        let names = self.evaluate(&format!("{CONTROLS}.map(each => each.computedName)"));
        serde_json::from_value(names).expect("a list of names")
    }

    /// Returns a PNG of what is in view.
    pub fn screenshot(&self) -> Vec<u8> {
        let picture = self.call("Page.captureScreenshot", json!({}));
        BASE64_STANDARD.decode(picture["data"].as_str().expect("a picture")).expect("Base64")
    }
}

impl Drop for Tab<'_> {
    /// This may run during a panic, where a second one would abort every test.
    fn drop(&mut self) {
        let report = format!(
            "[location.href, {CONTROLS}.map(each => each.computedName).join(' | '), document.body.innerText].join('\\n')"
        );
        if thread::panicking()
            && let Ok(Value::String(report)) = self.try_evaluate(&report)
        {
            eprintln!("\n===== tab at {report:.6000}");
        }
        // This also collects the tab's last faults. It fails only if the browser has ended.
        let _ = self.browser.call(None, "Target.closeTarget", json!({ "targetId": self.target }));
    }
}
