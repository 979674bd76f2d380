//! The binary on a real pseudo-terminal, with an emulator that shows what its user would see.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal};
use rustix::termios::{self, LocalModes, Winsize};

use super::{eventually, spawn};

const END_OF_FRAME: &[u8] = b"\x1b[?2026l";

pub struct Terminal {
    child: Child,
    master: File,
    display: Arc<Mutex<Display>>,
    reader: Option<JoinHandle<()>>,
}

struct Display {
    parser: vt100::Parser,
    /// The screen when the last frame was complete.
    frame: vt100::Screen,
}

impl Terminal {
    /// 80 columns and 24 rows.
    pub fn start(mut command: Command) -> Self {
        let master = File::options().read(true).write(true).open("/dev/ptmx").unwrap();
        rustix::pty::grantpt(&master).and_then(|()| rustix::pty::unlockpt(&master)).unwrap();
        let (name, flags) =
            (rustix::pty::ptsname(&master, []).unwrap(), OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC);
        let slave = File::from(rustix::fs::open(name, flags, Mode::empty()).unwrap());
        set_size(&master, 80, 24);
        command.stdin(slave.try_clone().unwrap()).stdout(slave.try_clone().unwrap()).stderr(slave);
        // SAFETY: these are plain system calls, which are allowed between fork and exec.
        unsafe {
            command.pre_exec(|| {
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(std::io::stdin())?)
            });
        }
        let parser = vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0);
        let display = Arc::new(Mutex::new(Display { frame: parser.screen().clone(), parser }));
        let (output, shared) = (master.try_clone().unwrap(), display.clone());
        let child = spawn(&mut command);
        Self { child, master, display, reader: Some(std::thread::spawn(move || emulate(output, &shared))) }
    }

    /// Runs a command that draws no screen to its end, and says whether any of its text has a colour.
    pub fn has_colour(command: Command) -> bool {
        let mut terminal = Self::start(command);
        assert!(terminal.child.wait().unwrap().success());
        terminal.reader.take().unwrap().join().unwrap();
        let display = terminal.display.lock().unwrap();
        let mut cells = (0..24).flat_map(|row| (0..80).map(move |column| (row, column)));
        cells.any(|(row, column)| display.parser.screen().cell(row, column).unwrap().fgcolor() != vt100::Color::Default)
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.master.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits for a whole frame with `text` on it, and returns that frame's text.
    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        let started = Instant::now();
        loop {
            let frame = self.frame();
            let screen: String =
                frame.rows(0, frame.size().1.get()).map(|row| format!("{}\n", row.trim_end())).collect();
            if screen.contains(text) {
                return screen;
            }
            assert!(started.elapsed() < Duration::from_secs(60), "no {text:?} on:\n{screen}");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn frame(&self) -> vt100::Screen {
        self.display.lock().unwrap().frame.clone()
    }

    pub fn resize(&self, columns: u16, rows: u16) -> &Self {
        self.display
            .lock()
            .unwrap()
            .parser
            .screen_mut()
            .set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        set_size(&self.master, columns, rows);
        self
    }

    pub fn signal(&self, signal: Signal) {
        rustix::process::kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Checks that the program ends with `status` and leaves the terminal as it found it. Returns what stays on it.
    #[track_caller]
    pub fn ends_with(&mut self, status: i32) -> String {
        eventually("the program ends", || self.child.try_wait().unwrap().is_some());
        self.reader.take().unwrap().join().unwrap();
        let screen = self.display.lock().unwrap().parser.screen().clone();
        assert_eq!(self.child.wait().unwrap().code(), Some(status), "{}", screen.contents());
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        let modes = termios::tcgetattr(&self.master).unwrap().local_modes;
        assert!(modes.contains(LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG));
        screen.contents()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn set_size(master: &File, columns: u16, rows: u16) {
    termios::tcsetwinsize(master, Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
}

fn emulate(output: File, display: &Mutex<Display>) {
    let mut written = Vec::new();
    for byte in std::io::BufReader::new(output).bytes().map_while(Result::ok) {
        written.push(byte);
        if written.ends_with(END_OF_FRAME) {
            let mut display = display.lock().unwrap();
            display.parser.process(&std::mem::take(&mut written));
            display.frame = display.parser.screen().clone();
        }
    }
    display.lock().unwrap().parser.process(&written);
}
