//! Compresses frames into a file on a second thread, while the first reads the next rows.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use zstd::stream::raw::{CParameter, Encoder, Operation};
use zstd::stream::zio;

const LEVEL: i32 = 3;
const PIECE_BYTES: usize = 256 * 1024;
const PIECES_IN_FLIGHT: usize = 16;
const SAMPLES: usize = 16;
pub const SAMPLE_BYTES: usize = 128 * 1024;

/// How far back zstd looks for repeats, as a power of two. Writing and reading each take that much memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Window(u32);

impl Window {
    /// 2 MiB, zstd's own at our level.
    pub const USUAL: Self = Self(21);
    /// 128 MiB, the most that a decoder takes without being told to.
    pub const WIDEST: Self = Self(27);

    /// zstd drops what is out of sight by whole blocks, which takes some slack.
    pub fn spanning(distance: u64) -> Option<Self> {
        Some(Self((distance + PIECE_BYTES as u64).ilog2() + 1).max(Self::USUAL)).filter(|it| *it <= Self::WIDEST)
    }

    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    pub fn parameters(self) -> [CParameter; 2] {
        [CParameter::WindowLog(self.0), CParameter::EnableLongDistanceMatching(self > Self::USUAL)]
    }
}

impl Default for Window {
    fn default() -> Self {
        Self::USUAL
    }
}

enum Message {
    /// For this frame and those after it.
    Window(Window),
    Piece(Vec<u8>),
    EndFrame {
        keep: bool,
    },
}

pub struct Compressor {
    piece: Vec<u8>,
    window: Window,
    messages: SyncSender<Message>,
    thread: JoinHandle<io::Result<Vec<Range<u64>>>>,
}

impl Compressor {
    /// Writes from the file's present position on.
    pub fn start(file: File) -> io::Result<Self> {
        let (messages, inbox) = sync_channel(PIECES_IN_FLIGHT);
        Ok(Self {
            piece: Vec::new(),
            window: Window::USUAL,
            messages,
            thread: std::thread::Builder::new().spawn(move || compress(&file, &inbox))?,
        })
    }

    pub fn begin_frame(&mut self, window: Window) {
        if std::mem::replace(&mut self.window, window) != window {
            self.send(Message::Window(window));
        }
    }

    /// A frame that is not kept is cut off again, so that the file stays one valid stream.
    pub fn end_frame(&mut self, keep: bool) {
        self.send_piece();
        self.send(Message::EndFrame { keep });
    }

    /// Where each kept frame is in the file, or the first error in writing them.
    pub fn finish(self) -> io::Result<Vec<Range<u64>>> {
        drop(self.messages);
        self.thread.join().map_err(|_| io::Error::other("the compression crashed"))?
    }

    fn send_piece(&mut self) {
        let piece = std::mem::take(&mut self.piece);
        self.send(Message::Piece(piece));
    }

    /// A thread that has stopped has an error, which `finish` returns.
    fn send(&self, message: Message) {
        let _ = self.messages.send(message);
    }
}

impl Write for Compressor {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(PIECE_BYTES - self.piece.len());
        self.piece.reserve_exact(PIECE_BYTES - self.piece.len());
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

/// The share of their size that things like these samples take in a volume.
pub fn packed_share(samples: impl IntoIterator<Item = Vec<u8>>) -> f64 {
    let (mut plain, mut packed) = (0, 0);
    for sample in samples {
        plain += sample.len();
        packed += zstd::bulk::compress(&sample, LEVEL).map_or(sample.len(), |packed| packed.len());
    }
    packed as f64 / plain.max(1) as f64
}

/// A few of `all`, evenly spread.
pub fn spread<T>(all: &[T]) -> impl Iterator<Item = &T> {
    all.iter().step_by(all.len().div_ceil(SAMPLES).max(1))
}

/// From the middle, because files of one kind start alike.
pub fn sample_of(file: &crate::model::Item) -> Option<Vec<u8>> {
    let length = file.stat.len.min(SAMPLE_BYTES as u64);
    let mut sample = vec![0; length as usize];
    crate::sys::FileExt::read_exact_at(&file.place.open().ok()?, &mut sample, (file.stat.len - length) / 2).ok()?;
    Some(sample)
}

fn compress(file: &File, inbox: &Receiver<Message>) -> io::Result<Vec<Range<u64>>> {
    let (mut out, mut frames) = (BufWriter::with_capacity(PIECE_BYTES, file), Vec::new());
    // One context for all frames: making one costs more than compressing a small session.
    let mut encoder = Encoder::new(LEVEL)?;
    encoder.set_parameter(CParameter::ChecksumFlag(true))?;
    loop {
        let start = out.stream_position()?;
        let mut frame = zio::Writer::new(&mut out, encoder);
        let keep = loop {
            match inbox.recv() {
                Ok(Message::Window(window)) => {
                    window.parameters().into_iter().try_for_each(|it| frame.operation_mut().set_parameter(it))?
                }
                Ok(Message::Piece(piece)) => frame.write_all(&piece)?,
                Ok(Message::EndFrame { keep }) => break keep,
                Err(_) => return Ok(frames),
            }
        };
        frame.finish()?;
        encoder = frame.into_inner().1;
        encoder.reinit()?;
        if keep {
            frames.push(start..out.stream_position()?);
        } else {
            out.seek(SeekFrom::Start(start))?;
            file.set_len(start)?;
        }
    }
}
