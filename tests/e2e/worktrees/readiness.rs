//! A worktree is as ready as the user's checkout, and has ports and a dev server of its own.

use super::*;

/// A repository with ignored instructions, husky's hooks, a filter like git-crypt's, and installed packages.
const PROJECT: &str = r#"set -e
mkdir -p .claude/rules .husky/_ .git/git-crypt lib node_modules/.bin .venv/bin .venv/lib/python3/site-packages
printf '%s\n' .claude CLAUDE.local.md .mcp.json node_modules .venv >>.gitignore
echo .env >.worktreeinclude; echo '*' >.husky/_/.gitignore; echo key >.git/git-crypt/key
for file in .claude/rules/style.md CLAUDE.local.md .mcp.json .env other.log lib/code; do echo $file >$file; done
echo 'vault filter=git-crypt' >.gitattributes; echo plain >vault
for step in clean smudge; do
    git config filter.git-crypt.$step 'test -f "$(git rev-parse --git-dir)/git-crypt/key" && tr a-z n-za-m'
done
git config filter.git-crypt.required true; git add -A; git commit -qm More
printf '#!/bin/sh\n! git diff --cached | grep -q SECRET\n' >.husky/_/pre-commit
printf '#!/bin/sh\necho $1 $3 >hook.log\n' >.husky/_/post-checkout
chmod +x .husky/_/p*; git config core.hooksPath .husky/_
ln -s ../../lib/code node_modules/.bin/near; ln -s $PWD/lib node_modules/far; ln -s ../other.log node_modules/lone
touch .venv/pyvenv.cfg; echo $PWD/lib >.venv/lib/python3/site-packages/app.pth
printf '#!/bin/sh\ncat $(cat %s/.venv/lib/*/*/app.pth)/code\n' $PWD >.venv/bin/check; chmod +x .venv/bin/check"#;

#[test]
fn a_worktree_has_the_instructions_hooks_keys_and_packages_and_runs_its_own_code() {
    let world = repository();
    world.shell(PROJECT).ok();
    let copy = "[worktrees]\ncopy = ['node_modules', '.venv']\n".to_owned();
    world.write("paneteam.toml", copy + &gate("check | grep edited") + &team(&["api"]));
    let elsewhere = "cp -R .venv ~/env; VIRTUAL_ENV=~/env paneteam up -d";
    assert_has(&world.shell(elsewhere).refused(), &["editable install", "app.pth"]);
    let activate = "export VIRTUAL_ENV=$PWD/.venv PATH=$PWD/.venv/bin:$PATH";
    world.shell(&format!("{activate}; paneteam up -d")).ok();
    let read =
        "cat .claude/rules/* CLAUDE.local.md .mcp.json .env vault node_modules/lone hook.log";
    let expected = ".claude/rules/style.md\nCLAUDE.local.md\n.mcp.json\n.env\nplain\nother.log";
    for place in ["api", "team"] {
        let found = world.shell_of("api", &format!("cd ../{place}; test ! -e other.log; {read}"));
        assert_eq!(found, format!("{expected}\n{} 1", "0".repeat(40)));
    }
    let edit =
        "echo edited >lib/code; cat node_modules/.bin/near node_modules/far/code; .venv/bin/check";
    assert_eq!(world.shell_of("api", edit), "edited\nedited\nedited");
    let leak = "echo SECRET >a.txt; git commit -qam Leak || echo refused; echo two >a.txt";
    assert_eq!(world.shell_of("api", leak), "refused");
    world.shell(&format!("{activate}; paneteam task done $(paneteam task add Work) --as api")).ok();
    assert_eq!(world.landed_files(), "a.txt lib/code");
}

#[test]
fn no_copy_leads_to_the_users_own_files_or_could_be_committed() {
    let world = repository();
    let project =
        "set -e; mkdir ~/env .codex; touch ~/env/pyvenv.cfg .codex/auth.json; echo mine >~/secrets
        ln -s ~/env .venv; ln -s ~/secrets .token; printf '.venv\\n.token\\n.codex\\n' >>.gitignore
        printf '#!/bin/sh\\nexit 1' >.git/hooks/post-checkout; chmod +x .git/hooks/*";
    world.shell(project).ok();
    let copying = |file: &str| format!("[worktrees]\ncopy = ['{file}']\n{}", team(&["api"]));
    for (file, cause) in
        [(".venv", "link to a Python environment"), (".token", "could be committed")]
    {
        world.write("paneteam.toml", copying(file));
        assert_has(&world.run("up -d").refused(), &[file, cause]);
    }
    world.shell("git commit -qam Ignore && paneteam up -d").ok();
    assert_eq!(
        world.shell_of("api", "test ! -e .codex && echo port >>.token; cat ~/secrets .token"),
        "mine\nmine\nport"
    );
    assert_has(
        world.mail_to("user")[0]["text"].as_str().unwrap(),
        &["post-checkout hook has failed"],
    );
}

#[test]
fn submodules_come_from_the_users_checkout_and_one_that_cannot_be_reached_is_named() {
    let world = repository();
    let libraries = "set -e; git config --global protocol.file.allow always
        for name in inner lib unused; do git init -q ~/$name; echo $name >~/$name/name; git -C ~/$name add .; git -C ~/$name commit -qm One; done
        git -C ~/lib submodule -q add ~/inner inner; git -C ~/lib commit -qm Two
        for name in lib unused; do git submodule -q add ~/$name $name; done
        git submodule -q update --init --recursive; git commit -qm Libraries; git submodule -q deinit unused
        rm -rf ~/inner ~/lib; git config --global --unset protocol.file.allow";
    world.shell(libraries).ok();
    world.up(&team(&["api"]));
    let read = "cat lib/name lib/inner/name ../team/lib/name; ls unused; git status --short";
    assert_eq!(world.shell_of("api", read), "lib\ninner\nlib");
    world.shell("paneteam down && paneteam rm").ok();
    let lost = format!("git update-index --cacheinfo 160000,{},lib", "1".repeat(40));
    world.shell(&format!("{lost}; git commit -qm Lost")).ok();
    world.assert_refused("up -d", &["api's worktree", "the submodule lib"]);
}

#[test]
fn each_member_has_ports_and_a_dev_server_that_is_kept_running_and_ends_with_it() {
    let run = "[worktrees]\nrun = 'echo $PANETEAM_PORT >>port.log; test $PANETEAM_MEMBER = api || { echo no module; exit 3; }; echo $$ >pid.log; exec sleep 7777'\n";
    let shared = gate("test $PANETEAM_PORT = $(head -1 port.log)");
    let world = started(&(run.to_owned() + &shared + &team(&["api", "ui"])));
    let await_notice = |member: &str| {
        until("the notice", || {
            let mail = world.mail_to("lead");
            let is_it = |text: &&str| text.contains(&format!("`run` command of {member}"));
            column(&mail, "text").into_iter().find(is_it).map(str::to_owned)
        })
    };
    assert_has(&await_notice("ui"), &["exited with status 3", "no module"]);
    until_true("the server", || world.count("sleep 7777") == 1);
    let [api, ui] =
        ["api", "ui"].map(|it| world.shell_of(it, "head -1 port.log").parse::<u16>().unwrap());
    assert!(api.abs_diff(ui) >= 10);
    world.deliver("api", "a.txt", "two").ok();

    let squatter = std::net::TcpListener::bind(("127.0.0.1", api)).unwrap();
    world.shell_of("api", "kill $(cat pid.log)");
    assert_has(&await_notice("api"), &[&format!("taken its port, {api}")]);
    drop(squatter);
    until_true("the next server", || world.count("sleep 7777") == 1);
    world.run("stop api").ok();
    assert_eq!(world.count("sleep 7777"), 0);
}
