//! Runs one command for home, and sends back its output and its exit status.

use std::io::{Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::folders::Folders;
use super::program::FarProgram;
use crate::model::refuse;
use crate::os::files::At;
use crate::os::{self, as_refusal};
use crate::remote::frames::{Reader, Writer, forward};
use crate::remote::protocol::{Answer, FarCommand, Place, ToHome};

/// Only a process that has escaped us can keep the output open for longer.
const LAST_OUTPUT: Duration = Duration::from_secs(10);

pub fn run(
    place: Place,
    command: &FarCommand,
    mut reader: Reader<impl Read + Send + 'static>,
    home: Writer,
) -> Result<()> {
    let input = reader.body()?;
    home.send(&Answer::Ok(()))?;
    let (program, mut child) = match start(place, command, &input, &home) {
        Ok(started) => started,
        // A full disk is no fault of the command's. With no outcome, home runs it again.
        Err(error) if os::files::is_full(&error) => {
            return Ok(home.send_bytes(&ToHome::ErrorOutput, format!("{error:#}\n").as_bytes())?);
        }
        Err(error) => return Ok(home.send(&ToHome::Ended(Err(as_refusal(&error))))?),
    };
    let pass_on = |output: Box<dyn Read + Send>, message: ToHome| {
        let home = home.clone();
        thread::spawn(move || forward(output, |piece| home.send_bytes(&message, piece)))
    };
    let (output, errors) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
    let threads =
        [pass_on(Box::new(output), ToHome::Output), pass_on(Box::new(errors), ToHome::ErrorOutput)];
    let (on_end, ended) = channel();
    let on_loss = on_end.clone();
    program.listen(reader, move |message| {
        if message.is_none() {
            let _has_ended = on_loss.send(None);
        }
    });
    thread::spawn(move || on_end.send(child.wait().ok()));
    let Some(exit) = ended.recv()? else { return Ok(()) };
    drop(program);
    os::poll(LAST_OUTPUT, || threads.iter().all(thread::JoinHandle::is_finished).then_some(()));
    Ok(home.send(&ToHome::Ended(Ok(exit.into_raw())))?)
}

fn start(
    place: Place,
    far: &FarCommand,
    input: &[u8],
    home: &Writer,
) -> Result<(FarProgram, Child)> {
    let folders = Folders::of(place)?;
    let (mut env, folder) =
        (folders.environment(&far.variables), folders.localize_path(&far.folder));
    let program = FarProgram::prepare(&folders.place.run, &mut env, home)?;
    let words = Vec::from_iter(far.words.iter().map(|word| folders.localize(word)));
    let Some(path) = env.find(&words[0], &folder) else {
        refuse!("{:?} is not on PATH, or is not executable", words[0]; "install it there");
    };
    let mut file = tempfile::tempfile()?;
    file.write_all(folders.localize(&String::from_utf8_lossy(input)).as_bytes())?;
    file.rewind()?;
    let mut command = env.command(&path);
    command.args(&words[1..]).current_dir(&folder).env("PWD", &folder).process_group(0);
    command.stdin(file).stdout(Stdio::piped()).stderr(Stdio::piped());
    Ok((program, command.spawn().at("run", &path)?))
}
