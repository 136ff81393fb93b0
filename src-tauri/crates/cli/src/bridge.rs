//! `kitbag bridge`: passes lines between an app and the running Kitbag, which does all the checking. It stays up while
//! Kitbag is away, so that the app need not be restarted.
//!
//! It uses two blocking threads and no runtime, because every app keeps one running all day.

mod dial;
mod memory;

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{Shutdown, TcpStream},
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    time::Duration,
};

use bytes::Bytes;
use dial::{Dialer, Incoming};
use kitbag_core::{Kind, Problem, Result, home::Home};
use kitbag_mcp::{MAX_MESSAGE_BYTES, Message, Object, Packet, ParseError, Response};
use memory::Memory;
use parking_lot::Mutex;

use crate::owner::{NOT_ANSWERING, Starter, unreachable};

const BUFFER_BYTES: usize = 64 << 10;
/// How often it looks whether Kitbag has come back.
const BETWEEN_LOOKS: Duration = Duration::from_millis(500);
const INTERRUPTED: &str = "Kitbag stopped before it answered. The request may have run, so it was not sent again.";

struct Bridge {
    dialer: Dialer,
    /// `None` while Kitbag is away.
    to_kitbag: Option<TcpStream>,
    memory: Memory,
    app_has_left: bool,
}

pub fn run(home: &Home, bot: &str) -> Result<()> {
    let (starter, mut dialer) = (Starter::new(home)?, Dialer::new(home, bot));
    let (mut from_kitbag, to_kitbag) = reach(&starter, |connection| dialer.greet(connection))?;
    let bridge = Bridge { dialer, to_kitbag: Some(to_kitbag), memory: Memory::default(), app_has_left: false };
    let (bridge, (connected, connections)) = (Arc::new(Mutex::new(bridge)), mpsc::channel());
    let shared = bridge.clone();
    std::thread::spawn(move || relay_app(&shared, &starter, &connected));
    while relay_kitbag(&bridge, from_kitbag).is_ok() {
        match next_connection(&bridge, home, &connections) {
            Some(next) => from_kitbag = next?,
            None => break,
        }
    }
    Ok(())
}

/// A Kitbag that is being killed can still take a connection, and then drops it. Nothing of the app's has been sent by
/// then, so it is safe to try once more.
fn reach<T>(starter: &Starter, mut greet: impl FnMut(TcpStream) -> Result<T>) -> Result<T> {
    match greet(starter.find_or_start()?) {
        Err(problem) if problem.code == NOT_ANSWERING => greet(starter.find_or_start()?),
        greeted => greeted,
    }
}

/// Runs until the app closes its end. A connection that it makes goes to the other thread, through `connected`.
fn relay_app(bridge: &Mutex<Bridge>, starter: &Starter, connected: &Sender<Result<Incoming>>) {
    let mut from_app = BufReader::with_capacity(BUFFER_BYTES, io::stdin());
    loop {
        let mut line = Vec::new();
        match (&mut from_app).take(MAX_MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line) {
            Ok(0) | Err(_) => break,
            Ok(_) if line.ends_with(b"\n") => {}
            Ok(length) if length <= MAX_MESSAGE_BYTES => line.push(b'\n'),
            Ok(_) => {
                tell_app([ParseError::TooLong.into_response().to_line()]);
                let _ = from_app.skip_until(b'\n');
                continue;
            }
        }
        if !line.trim_ascii().is_empty() {
            bridge.lock().take_from_app(line.into(), starter, connected);
        }
    }
    let mut bridge = bridge.lock();
    bridge.app_has_left = true;
    bridge.to_kitbag.as_ref().inspect(|kitbag| drop(kitbag.shutdown(Shutdown::Write)));
}

/// Runs until the connection ends. It fails when the app no longer reads.
fn relay_kitbag(bridge: &Mutex<Bridge>, mut from_kitbag: Incoming) -> io::Result<()> {
    let mut line = Vec::new();
    while read_whole_line(&mut from_kitbag, &mut line) {
        if bridge.lock().memory.note_from_kitbag(&line) {
            io::stdout().write_all(&line)?;
        }
    }
    let mut bridge = bridge.lock();
    bridge.to_kitbag = None;
    tell_app(bridge.memory.give_up(INTERRUPTED));
    Ok(())
}

/// Half a line, from a Kitbag that was killed as it wrote, would make some apps hang up.
fn read_whole_line(from_kitbag: &mut Incoming, line: &mut Vec<u8>) -> bool {
    line.clear();
    // So that one long result does not hold its memory all day.
    line.shrink_to(BUFFER_BYTES);
    from_kitbag.read_until(b'\n', line).is_ok() && line.ends_with(b"\n")
}

/// Waits for a Kitbag, but starts none: the person may have quit it. `None` once the app has left.
fn next_connection(
    bridge: &Mutex<Bridge>,
    home: &Home,
    connections: &Receiver<Result<Incoming>>,
) -> Option<Result<Incoming>> {
    loop {
        match connections.recv_timeout(BETWEEN_LOOKS) {
            Err(RecvTimeoutError::Timeout) => {}
            received => return received.ok(),
        }
        let mut bridge = bridge.lock();
        if bridge.to_kitbag.is_none()
            && !bridge.app_has_left
            && let Some(connection) = crate::owner::find(home)
        {
            match bridge.resume(connection) {
                Err(problem) if problem.kind != Kind::NotFound => {}
                resumed => return Some(resumed),
            }
        }
    }
}

/// An app that no longer reads ends the bridge by closing its other pipe too.
fn tell_app(lines: impl IntoIterator<Item = Bytes>) {
    let _ = lines.into_iter().try_for_each(|line| io::stdout().write_all(&line));
}

impl Bridge {
    fn take_from_app(&mut self, line: Bytes, starter: &Starter, connected: &Sender<Result<Incoming>>) {
        if self.to_kitbag.is_none() {
            let packet = match Packet::parse(line.clone()) {
                Err(error) => return tell_app([error.into_response().to_line()]),
                // Some apps send these on a timer, which is no reason to undo the person's Quit.
                Ok(Packet::One(Message::Request(request))) if request.method == "ping" => {
                    return tell_app([Response { id: request.id, outcome: Ok(Object::new()) }.to_line()]);
                }
                Ok(packet @ Packet::One(Message::Notification(_) | Message::Response(_))) => {
                    return self.memory.note_from_app(packet);
                }
                Ok(packet) => packet,
            };
            match reach(starter, |connection| self.resume(connection)) {
                Ok(from_kitbag) => drop(connected.send(Ok(from_kitbag))),
                Err(problem) => {
                    self.memory.note_from_app(packet);
                    tell_app(self.memory.give_up(&problem.error));
                    if problem.kind == Kind::NotFound {
                        let _ = connected.send(Err(problem));
                    }
                    return;
                }
            }
        }
        // A failed write is seen by the other thread too, which then answers what is noted here. The line is read
        // only after it has been sent, so that Kitbag does not wait for that.
        self.to_kitbag.as_mut().map(|kitbag| kitbag.write_all(&line));
        Packet::parse(line).into_iter().for_each(|packet| self.memory.note_from_app(packet));
    }

    /// Brings a new connection to where the last one stood.
    fn resume(&mut self, connection: TcpStream) -> Result<Incoming> {
        let (mut from_kitbag, mut to_kitbag) = self.dialer.greet(connection).map_err(|problem| match problem.kind {
            Kind::NotFound => Problem::new(Kind::NotFound, "not_found", "This bot has been deleted in Kitbag.")
                .hint("Link the app again, or take Kitbag out of its settings."),
            _ => problem,
        })?;
        if let Some(greeting) = self.memory.greeting() {
            // Kitbag serves requests side by side, and the others depend on what this one declares.
            to_kitbag.write_all(&greeting).map_err(unreachable)?;
            let mut line = Vec::new();
            while !memory::answers_replay(&line) {
                read_whole_line(&mut from_kitbag, &mut line).then_some(()).ok_or_else(|| unreachable("it has quit"))?;
            }
        }
        to_kitbag.write_all(&self.memory.replay().concat()).map_err(unreachable)?;
        self.to_kitbag = Some(to_kitbag);
        tell_app(self.memory.list_changes());
        Ok(from_kitbag)
    }
}
