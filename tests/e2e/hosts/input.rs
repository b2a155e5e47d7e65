//! Hosts that cannot be used. Each is named with its cause, and the other members run.

use super::*;

#[test]
fn each_bad_host_is_named_with_its_cause_and_holds_up_no_other_member() {
    let world = repository();
    let names = ["changed", "password", "bare", "other", "full"];
    let mut hosts = names.map(|name| world.host(name, "sh"));
    let [changed, password, bare, other, full] = &mut hosts;
    changed.change_key();
    changed.reboot();
    password.configure("PubkeyAuthentication no");
    password.reboot();
    bare.shell("rm ../bin/paneteam").ok();
    other.shell("cd ../bin; rm paneteam; echo 'echo paneteam far end 9.9.9' >paneteam; chmod +x paneteam").ok();
    full.mount_full_disk(".local");
    let causes = [
        ("changed", ["host key has changed", "ssh changed"]),
        ("password", ["no login without a prompt", "ssh-copy-id password"]),
        ("bare", ["no paneteam on its PATH", "install paneteam"]),
        ("other", ["it has paneteam 9.9.9", "install paneteam"]),
        ("nowhere.invalid", ["no host has that name", "correct `host`"]),
    ];
    let hosts = causes.map(|it| it.0).into_iter().chain(["full"]).enumerate();
    let members =
        String::from_iter(hosts.map(|(at, host)| far_exec(&format!("m{at}"), host, "true")));
    world.write("paneteam.toml", sleepers(&["lead"]) + &members + &exec("near", "true"));

    let (doctor, up) = (world.run("doctor --json"), world.run("up -d"));
    assert_eq!((doctor.code, up.code), (1, 0), "{up}");
    for (at, (host, parts)) in causes.iter().enumerate() {
        assert_has(&doctor.stdout, parts);
        assert_has(&up.stderr, parts);
        let member = await_reason(&world, &format!("m{at}"), &[host, parts[0], parts[1]]);
        assert_eq!(member["state"], "failed");
    }
    await_reason(&world, "m5", &["on full", "No space left"]);
    world.run("task add Work --owner near").ok();
    until_true("the task to be done", || world.task(1)["status"] == "completed");
    assert_has(
        &world.run("spawn late --host bare --agent exec -- true").refused(),
        &["no paneteam"],
    );
    assert_has(&world.run("spawn late --host=-x --agent exec -- true").refused(), &["with a dash"]);
}

#[test]
fn a_team_file_that_cannot_work_on_a_host_is_refused() {
    let world = repository();
    for (keys, cause) in [
        ("host = '-oProxyCommand=touch ran'", "cannot start with a dash"),
        ("host = 'two words'", "is no ssh destination"),
        ("host = 'box'\nworktree = false", "needs a worktree"),
    ] {
        world.write("paneteam.toml", sleepers(&["lead", "ann"]) + keys);
        world.assert_refused("up -d", &["paneteam.toml:", cause]);
    }
    world.up(&(sleepers(&["lead", "ann"]) + "worktree = true"));
    world.run("down").ok();
    world.write("paneteam.toml", sleepers(&["lead", "ann"]) + "host = 'box'");
    assert_has(&world.run("up -d").refused(), &["cannot change its host"]);
}
