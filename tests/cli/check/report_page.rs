//! The report as a person uses it.

use serde_json::{Value, json};

use super::Project;
use super::browser::Browser;

const WIDE: u32 = 1360;

/// All that a person can see of the view.
const VIEW: &str = "({
    checked: all('input:checked').map((it) => it.value),
    fields: all('[type=search], select').map((it) => it.value),
    sorted: all('[aria-sort]').map((it) => it.textContent + ' ' + it.ariaSort),
    findings: all('#findings .finding').map((it) => it.id + it.open),
    assemblies: all('.assembly button').map((it) => it.textContent + it.ariaExpanded),
})";

/// A deployment with a link error, cycles, a grouped finding, overloads and capabilities.
fn deployment() -> Project {
    Project::with(&[
        ("check/Clock.dll", "bin/Clock.dll"),
        ("check/next/Gears.dll", "bin/Gears.dll"),
        ("check/embedded/Shop.exe", "shop/Shop.exe"),
        ("check/deterministic/Vault.dll", "shop/Vault.dll"),
        ("check/Vault.cs", "src/Vault.cs"),
    ])
}

fn open(project: &Project, width: u32) -> Browser {
    project.run("report bin shop").exits(0);
    Browser::open(&project.path("out/report.html"), width)
}

/// Whether the top of an element is in the window.
fn in_view(selector: &str) -> String {
    format!(
        "const {{ top }} = one({selector:?}).getBoundingClientRect(); top >= 0 && top < innerHeight"
    )
}

fn rules_shown(browser: &mut Browser) -> Value {
    browser.see("texts('#findings .badge').map((it) => it.split(' ').pop())")
}

#[test]
#[ignore = "needs Chromium"]
fn names_stay_text() {
    let project = Project::with(&[
        ("check/embedded/Shop.exe", "shop/Shop.exe"),
        ("check/Markup.dll", "bin/Markup.dll"),
    ]);
    let mut browser = open(&project, WIDE);
    browser.see("all('.assembly, .finding summary').forEach((row) => row.click())");
    assert_eq!(browser.see("all('#injected, img').length"), 0);
    for (part, name) in [
        (".assembly th, option", "<b id=injected>Markup"),
        (".node", "</text></svg><u id=injected>"),
        (".finding summary", "</script><img id=injected src=x>"),
        (".listing td", "</script><img id=injected src=x>"),
        ("#capabilities .panel", "\"><!--<script>"),
    ] {
        let seen = browser.see(&format!("texts('{part}').join()"));
        assert!(seen.as_str().unwrap().contains(name), "{part}: {seen}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn back_a_reload_and_a_link_each_restore_the_view() {
    let project = deployment();
    let mut browser = open(&project, WIDE);
    browser.screenshot("wide");
    let mut views = vec![browser.see(VIEW)];
    let changes: [fn(&mut Browser); 5] = [
        |it| it.click("label:has([value=pinvoke])"),
        |it| it.type_in("[name=text]", "turn"),
        |it| it.click("[name=hide][value=error]"),
        |it| it.click("[data-sort=methods]"),
        |it| {
            it.click("[data-sort=methods]");
            it.click("#findings summary");
            it.click("#assemblies .assembly button");
        },
    ];
    for change in changes {
        change(&mut browser);
        let view = browser.see(VIEW);
        assert!(!views.contains(&view), "{view}");
        views.push(view);
    }
    browser.screenshot("sorted-and-open");
    let (last, address) = (views.pop().unwrap(), browser.see("location.href"));
    assert_eq!(last["sorted"], json!(["Methods ascending"]));
    assert_eq!(last["findings"].as_array().unwrap().len(), 2);

    browser.load("Page.reload", json!({}));
    assert_eq!(browser.see(VIEW), last);
    while let Some(earlier) = views.pop() {
        browser.back();
        assert_eq!(browser.see(VIEW), earlier);
    }
    browser.visit(address.as_str().unwrap());
    assert_eq!(browser.see(VIEW), last);
}

#[test]
#[ignore = "needs Chromium"]
fn counts_graphs_and_link_errors_lead_to_their_findings() {
    let project = deployment();
    let mut browser = open(&project, WIDE);
    browser.type_in("[name=text]", "what hides everything");
    let counts = "#assemblies td a, .tile[href*=hide]";
    for at in 0..browser.see(&format!("all('{counts}').length")).as_u64().unwrap() {
        let count = browser.see(&format!(
            "const it = all('{counts}')[{at}]; it.click(); parseInt(it.textContent)"
        ));
        assert_eq!(browser.see("all('#findings .finding').length"), count);
        assert_eq!(browser.see(&in_view("#findings")), true);
    }

    browser.click("#linking li a");
    assert_eq!(rules_shown(&mut browser), json!(["missing-method"]));
    assert_eq!(
        browser.see("texts('.finding[open] li > code:first-child')"),
        json!(["Clock.Tick", "Clock.Tock"])
    );
    browser.screenshot("link-error");

    browser.click("figure.warning a");
    assert_eq!(browser.see(&in_view("#findings .warning[open]")), true);
    browser.click("#findings .warning[open] a");
    assert_eq!(browser.see(&in_view("figure.warning")), true);
    assert_eq!(
        browser.see("texts('figure.warning .grows')"),
        json!(["grows: calls Vault.Descend<T[]>"])
    );

    browser.click(".mark a[title^=file-read]");
    let path = browser.see("document.activeElement.textContent");
    assert!(
        ["/etc/timezone", "File.ReadAllText"].iter().all(|it| path.to_string().contains(it)),
        "{path}"
    );
    browser.screenshot("capability");
}

#[test]
#[ignore = "needs Chromium"]
fn search_covers_namespaces_steps_and_overloads() {
    let project = deployment();
    let mut browser = open(&project, WIDE);
    for (text, rules) in [
        ("bank.storage.vault.open7", json!(["ignored-code-access-check"])),
        ("Clocks.Clock.Tock", json!(["missing-method"])),
        ("Turn(System.Double)", json!(["pinvoke"])),
        ("Shop.Till beep", json!(["pinvoke", "suppressed-unmanaged-check"])),
        ("absent", json!([])),
    ] {
        browser.type_in("[name=text]", text);
        assert_eq!(rules_shown(&mut browser), rules, "{text}");
    }
    browser.type_in("[name=name]", "vault");
    browser.click("#assemblies .assembly button");
    let cells = browser.see("texts('.listing td').filter((it) => it.includes('.Turn'))");
    assert_eq!(cells, json!(["Vault.Turn(System.Int32)", "Vault.Turn(System.Double)"]));
    assert_eq!(
        browser.see("texts('#assemblies .assembly td').slice(0, 3)"),
        json!(["0.0.0.0", ".NET Framework", "15"])
    );
}

#[test]
#[ignore = "needs Chromium"]
fn long_lists_work_from_the_keyboard() {
    let project = deployment();
    super::scope::write_namesakes(&project, "shop", 's');
    let mut browser = open(&project, WIDE);
    browser.type_in("#findings .pager button", " ");
    assert_eq!(browser.see("all('#findings summary').indexOf(document.activeElement)"), 50);
    browser.type_in(":focus", " ");
    assert_eq!(browser.see("all('#findings .finding').findIndex((it) => it.open)"), 50);
    assert_ne!(browser.see("one('#findings .rows').scrollTop"), 0);
    browser.type_in("[name=text]", "vaul");
    assert_eq!(browser.see("one('#findings .rows').scrollTop"), 0);

    browser.type_in("#assemblies .assembly button", " ");
    let tree = browser.call("Accessibility.getFullAXTree", json!({}));
    let is_open_button = |node: &&Value| {
        let mut properties = node["properties"].as_array().into_iter().flatten();
        node["role"]["value"] == "button"
            && properties.any(|it| it["name"] == "expanded" && it["value"]["value"] == true)
    };
    assert_eq!(tree["nodes"].as_array().unwrap().iter().filter(is_open_button).count(), 1);
}

/// The texts that are under 12 pixels high, or short of the contrast that WCAG AA asks for.
const ILLEGIBLE: &str = "
    const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
    const luminance = (colors) => {
      for (const color of colors) { canvas.fillStyle = color; canvas.fillRect(0, 0, 1, 1); }
      const linear = (it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4);
      const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((it) => linear(it / 255));
      return 0.2126 * r + 0.7152 * g + 0.0722 * b;
    };
    const behind = (it) => (it ? [...behind(it.parentElement), getComputedStyle(it).backgroundColor] : []);
    const hasText = (it) => it.checkVisibility() && [...it.childNodes].some((node) => node.data?.trim());
    all('body *').filter(hasText).filter((it) => {
      const { color, fontSize } = getComputedStyle(it);
      const pair = [luminance(behind(it)), luminance([...behind(it), color])].map((it) => it + 0.05);
      return Math.max(...pair) / Math.min(...pair) < 4.5 || parseFloat(fontSize) < 11.9;
    }).map((it) => it.outerHTML)";

#[test]
#[ignore = "needs Chromium"]
fn everything_can_be_read_in_a_narrow_window_by_day_and_night() {
    let project = deployment();
    let mut browser = open(&project, 375);
    browser.screenshot("narrow");
    browser.see("all('.assembly, .finding summary').forEach((row) => row.click())");
    for scheme in ["dark", "light"] {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        browser.call("Emulation.setEmulatedMedia", json!({ "features": features }));
        assert_eq!(browser.see(ILLEGIBLE), json!([]), "{scheme}");
        for section in ["findings", "capabilities", "cycles", "assemblies"] {
            browser.click(&format!("nav [href$={section}]"));
            browser.screenshot(&format!("narrow-{scheme}-{section}"));
        }
    }
    let too_wide = "all('html, .graph *, .panel *, .finding *').filter((it) =>
        it.getBoundingClientRect().right > 375 || it.scrollWidth > 375).map((it) => it.outerHTML)";
    assert_eq!(browser.see(too_wide), json!([]));
}
