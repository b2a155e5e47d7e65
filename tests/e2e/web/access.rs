//! Who can reach the server, and who can learn its token.

use std::net::TcpStream;

use super::*;

/// Each of these would tell of the team.
const PATHS: [&str; 10] = [
    "/api/events",
    "/api/teams/project/tasks",
    "/api/teams/project/tasks/1",
    "/api/teams/project/graph",
    "/api/teams/project/diff",
    "/api/teams/project/patch",
    "/api/teams/project/mail",
    "/api/teams/project/members/lead/prompts/a",
    "/api/teams/project/members/lead/transcript",
    "/api/teams/project/members/lead/screen",
];

fn greeting() -> Value {
    intent(json!({ "send": { "to": "lead", "text": "hello" } }))
}

#[test]
fn nothing_is_served_or_done_without_the_cookie_the_key_and_the_servers_own_names() {
    let world = running(&(sleepers(&["lead"]) + "[[task]]\nsubject = 'Classified'"));
    let server = serve(&world);
    let (stranger, user) = (server.stranger(), server.sign_in());
    assert_has(&user.get(PATHS[1]).json().to_string(), &["Classified"]);

    for token in ["", "wrong", &server.token[1..]] {
        let response = stranger.post("/api/session", &json!({ "token": token }));
        response.refused(401);
        assert_eq!(response.header("set-cookie"), "");
    }
    let session = stranger.post("/api/session", &json!({ "token": server.token }));
    let cookie = session.header("set-cookie");
    assert_has(cookie, &["HttpOnly", "SameSite=Strict"]);
    assert!(!cookie.contains(&server.token) && !cookie.contains("Secure"), "{cookie}");

    // Any server on this host is sent the cookie, so its value must not serve as the key.
    let cookie_value = cookie.split([';', '=']).nth(1).unwrap();
    let own_name = format!("127.0.0.1.example:{}", server.port);
    for (client, status) in [
        (stranger.clone(), 401),
        (user.without("Cookie"), 401),
        (user.without("Paneteam-Key"), 401),
        (user.with("Paneteam-Key", ""), 401),
        (user.with("Paneteam-Key", cookie_value), 401),
        (user.without("Host"), 403),
        (user.with("Host", &own_name).with("Origin", &format!("http://{own_name}")), 403),
        (user.with("Origin", "https://other.example"), 403),
        (user.with("Origin", "http://127.0.0.1:1"), 403),
        (user.with("Origin", "null"), 403),
    ] {
        for path in PATHS {
            client.get(path).refused(status);
        }
        client.post(&format!("{TEAM}/merge-check"), &json!({})).refused(status);
        act(&client, &greeting()).refused(status);
    }
    act(&user.without("Origin"), &greeting()).refused(403);
    assert!(world.mail_to("lead").is_empty());

    // `ssh -L` may give it another port.
    let tunnel = user.with("Host", "localhost:9").with("Origin", "http://localhost:9");
    act(&tunnel, &greeting()).json();

    let page = stranger.get("/");
    assert!(page.status == 200 && !page.body.contains("Classified"), "{page:?}");
    for response in [page, session, stranger.get(PATHS[1]), user.get(PATHS[1]), user.get("/none")] {
        let policy = response.header("content-security-policy");
        assert_has(policy, &["default-src 'none'", "script-src 'self';", "frame-ancestors 'none'"]);
        assert!(!policy.contains("unsafe"), "{policy}");
    }

    // On Linux this address would reach a server that listened on all of them.
    assert!(!cfg!(target_os = "linux") || TcpStream::connect(("127.0.0.2", server.port)).is_err());
    let port = server.port.to_string();
    assert_has(&world.run(&format!("web --port {port}")).refused(), &[&port, "hint: ", "--port"]);

    let old_token = server.token.clone();
    server.stop();
    let server = world.web(&["--port", &port]);
    user.get(PATHS[1]).refused(401);
    server.stranger().post("/api/session", &json!({ "token": old_token })).refused(401);
}

#[test]
fn a_member_cannot_start_the_server() {
    let attempts = "paneteam web --port 0; echo status $?\n\
        env -i HOME=$HOME PATH=$PATH paneteam web --port 0; echo status $?";
    let world = running(&exec("lead", &format!("({attempts}) >out 2>&1; mv out attempts")));
    world.run("task add Try --owner lead").ok();
    let output = world.await_file("attempts");
    assert!(output.matches("status 1").count() == 2 && !output.contains("token="), "{output}");
    let marked = world.shell("PANETEAM_TEAM=project PANETEAM_MEMBER=lead paneteam web --port 0");
    assert_has(&marked.refused(), &["a member cannot"]);
}

#[test]
fn an_outside_address_is_accepted_and_linked_to_and_the_token_is_kept_nowhere() {
    let world = running(&(sleepers(&["lead"]) + LOG_ALERTS));
    for address in ["box.example", "ftp://box.example", "https://box.example/#here"] {
        let run = world.paneteam(&["web", "--port", "0", "--url", address]);
        assert_has(&run.refused(), &["--url", "https"]);
    }
    let server = world.web(&["--port", "0", "--url", "https://box.example"]);
    let token = server.token.clone();
    let through_proxy = |client: WebClient| {
        client.with("Host", "box.example").with("Origin", "https://box.example")
    };
    let session = through_proxy(server.stranger()).post("/api/session", &json!({ "token": token }));
    assert_has(session.header("set-cookie"), &["HttpOnly", "Secure"]);
    let user = server.sign_in();
    user.with("Host", "other.example").get(PATHS[1]).refused(403);
    user.with("Origin", "http://box.example").get(PATHS[1]).refused(403);

    // The member's new program descends from the server.
    act(&user, &intent(json!({ "stop": "lead" }))).json();
    act(&user, &intent(json!({ "restart": "lead" }))).json();
    world.run("send user first --as lead").ok();
    assert_eq!(world.await_alerts(1)[0]["link"], "https://box.example/#/project/mail");

    let in_proc = |pid| ["cmdline", "environ"].map(|file| format!("/proc/{pid}/{file}").into());
    let processes = world.processes();
    let files = walkdir::WalkDir::new(world.root()).into_iter().flatten();
    let files = files.filter(|it| it.file_type().is_file()).map(|it| it.into_path());
    for file in files.chain(processes.iter().flat_map(|it| in_proc(it.pid))) {
        let contents = std::fs::read(&file).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&contents).contains(&token), "it is in {file:?}");
    }
    assert!(processes.iter().all(|it| !it.command.contains(&token)));

    assert_has(&server.stop(), &[&format!("https://box.example/#token={token}"), "▀", "▄"]);
    world.run("send user second --as lead").ok();
    assert_eq!(world.await_alerts(2)[1]["link"], Value::Null);
}
