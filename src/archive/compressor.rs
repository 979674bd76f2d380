//! Compresses frames into a file on a second thread, while the first reads the next rows.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use zstd::stream::raw::{CParameter, Encoder, Operation};
use zstd::stream::zio;

/// The zstd level of the entries.
pub(super) const LEVEL: i32 = 3;
/// The bytes go to the second thread in pieces of this size.
const PIECE_BYTES: usize = 256 * 1024;
/// How many pieces may wait for the second thread. This bounds the memory that they take.
const PIECES_IN_FLIGHT: usize = 16;

/// How far back zstd looks for repeats, as a power of two. Writing and reading each take that much memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Window(u32);

impl Window {
    /// 2 MiB, which is zstd's default at our level.
    pub const USUAL: Self = Self(21);
    /// 128 MiB, which is the most that a decoder accepts without a special option.
    pub const WIDEST: Self = Self(27);

    /// Returns the smallest window that reaches `distance` bytes back, or `None` if even the widest does not.
    pub fn spanning(distance: u64) -> Option<Self> {
        // zstd drops what has left the window by whole blocks, so the window needs some slack.
        let needed = distance + PIECE_BYTES as u64;
        let window = Self(needed.ilog2() + 1).max(Self::USUAL);
        if window <= Self::WIDEST { Some(window) } else { None }
    }

    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    /// Returns the settings that make a zstd encoder use this window.
    pub fn parameters(self) -> [CParameter; 2] {
        [CParameter::WindowLog(self.0), CParameter::EnableLongDistanceMatching(self > Self::USUAL)]
    }
}

impl Default for Window {
    fn default() -> Self {
        Self::USUAL
    }
}

/// What the first thread sends to the second.
enum Message {
    /// Use this window for the frame that begins, and for those after it.
    Window(Window),
    Piece(Vec<u8>),
    EndFrame {
        keep: bool,
    },
}

/// Compresses what is written to it. The bytes between `begin_frame` and `end_frame` become one zstd frame.
pub struct Compressor {
    /// The bytes that have not been sent to the second thread yet.
    piece: Vec<u8>,
    window: Window,
    messages: SyncSender<Message>,
    thread: JoinHandle<io::Result<Vec<Range<u64>>>>,
}

impl Compressor {
    /// Starts the second thread, which writes from the file's present position on.
    pub fn start(file: File) -> io::Result<Self> {
        let (messages, inbox) = sync_channel(PIECES_IN_FLIGHT);
        let thread = std::thread::Builder::new().spawn(move || compress(&file, &inbox))?;
        Ok(Self { piece: Vec::new(), window: Window::USUAL, messages, thread })
    }

    /// Begins a frame that is compressed with this window.
    pub fn begin_frame(&mut self, window: Window) {
        if window != self.window {
            self.window = window;
            self.send(Message::Window(window));
        }
    }

    /// Ends the frame. One that is not kept is cut off again, so that the file stays one valid stream.
    pub fn end_frame(&mut self, keep: bool) {
        self.send_piece();
        self.send(Message::EndFrame { keep });
    }

    /// Waits for the second thread. Returns where each kept frame is in the file, or the first error in writing them.
    pub fn finish(self) -> io::Result<Vec<Range<u64>>> {
        drop(self.messages);
        match self.thread.join() {
            Ok(result) => result,
            Err(_) => Err(io::Error::other("the compression crashed")),
        }
    }

    fn send_piece(&mut self) {
        let piece = std::mem::take(&mut self.piece);
        self.send(Message::Piece(piece));
    }

    fn send(&self, message: Message) {
        // Sending fails only if the thread has stopped with an error, which `finish` then returns.
        let _ = self.messages.send(message);
    }
}

impl Write for Compressor {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = PIECE_BYTES - self.piece.len();
        let taken = bytes.len().min(room);
        self.piece.reserve_exact(room);
        self.piece.extend_from_slice(&bytes[..taken]);
        if self.piece.len() == PIECE_BYTES {
            self.send_piece();
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs on the second thread until the channel closes. Returns where each kept frame is in the file.
fn compress(file: &File, inbox: &Receiver<Message>) -> io::Result<Vec<Range<u64>>> {
    let mut out = BufWriter::with_capacity(PIECE_BYTES, file);
    let mut frames = Vec::new();
    // All frames share one encoder, because making one costs more than compressing a small session.
    let mut encoder = Encoder::new(LEVEL)?;
    encoder.set_parameter(CParameter::ChecksumFlag(true))?;
    loop {
        let start = out.stream_position()?;
        let mut frame = zio::Writer::new(&mut out, encoder);
        let keep = loop {
            let Ok(message) = inbox.recv() else {
                return Ok(frames);
            };
            match message {
                Message::Window(window) => {
                    for parameter in window.parameters() {
                        frame.operation_mut().set_parameter(parameter)?;
                    }
                }
                Message::Piece(piece) => frame.write_all(&piece)?,
                Message::EndFrame { keep } => break keep,
            }
        };
        frame.finish()?;
        let (_out, used_encoder) = frame.into_inner();
        encoder = used_encoder;
        encoder.reinit()?;

        if keep {
            let end = out.stream_position()?;
            frames.push(start..end);
        } else {
            out.seek(SeekFrom::Start(start))?;
            file.set_len(start)?;
        }
    }
}
