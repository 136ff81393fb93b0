//! Splits a byte stream into lines, within the message limit.

use bytes::{Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::MAX_MESSAGE_BYTES;

const SMALLEST_READ: usize = 8 << 10;

pub struct Lines<R> {
    reader: R,
    buffer: BytesMut,
    /// How much of the buffer is known to hold no line feed.
    searched: usize,
    /// Whether the rest of an overlong line is still to be thrown away.
    skipping: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum LineError {
    Ended,
    TooLong,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, buffer: BytesMut::new(), searched: 0, skipping: false }
    }

    /// The next line, without its line feed. Cancel-safe, and usable again after `TooLong`.
    pub async fn next(&mut self) -> Result<Bytes, LineError> {
        loop {
            if let Some(offset) = memchr::memchr(b'\n', &self.buffer[self.searched..]) {
                let line = self.take(self.searched + offset);
                match std::mem::take(&mut self.skipping) {
                    true => continue,
                    false if line.len() > MAX_MESSAGE_BYTES => return Err(LineError::TooLong),
                    false => return Ok(line),
                }
            }
            if self.skipping || self.buffer.len() > MAX_MESSAGE_BYTES {
                (self.buffer, self.searched) = (BytesMut::new(), 0);
                if !std::mem::replace(&mut self.skipping, true) {
                    return Err(LineError::TooLong);
                }
            }
            self.searched = self.buffer.len();
            if self.buffer.capacity() - self.searched < SMALLEST_READ / 2 {
                self.buffer.reserve(self.searched.max(SMALLEST_READ));
            }
            if self.reader.read_buf(&mut self.buffer).await.unwrap_or(0) == 0 {
                if self.buffer.is_empty() {
                    return Err(LineError::Ended);
                }
                self.buffer.extend_from_slice(b"\n");
            }
        }
    }

    /// Whether all that has been read has been handed out.
    pub fn is_drained(&self) -> bool {
        self.buffer.is_empty()
    }

    fn take(&mut self, length: usize) -> Bytes {
        let line = self.buffer.split_to(length + 1).freeze().slice(..length);
        self.searched = 0;
        // A fresh buffer, so that one large message does not hold its memory for good.
        if length > SMALLEST_READ && self.buffer.len() < length {
            self.buffer = BytesMut::from(&self.buffer[..]);
        }
        line
    }
}
