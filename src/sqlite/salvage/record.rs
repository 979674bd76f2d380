//! SQLite's record format, in which a row or an index entry is stored. Any byte of it may be damaged.

use rusqlite::types::ValueRef;

/// The sizes in bytes of the integers with the serial types 1 to 6.
const INTEGER_SIZES: [usize; 6] = [1, 2, 3, 4, 6, 8];

/// Reads a variable-length integer from the start of `bytes`, and advances `bytes` past it.
pub fn read_varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    // Each of the first eight bytes carries seven bits, and its high bit says whether another byte follows.
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        value = value << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    // A ninth byte carries eight bits.
    let last_byte = *bytes.split_off_first()?;
    Some(value << 8 | u64::from(last_byte))
}

/// The values of a record. Returns `None` unless there is at least one, and they fill the record exactly.
///
/// A record starts with a header, which has its own length and then a serial type for each value. The values follow.
pub fn parse_record(record: &[u8]) -> Option<Vec<ValueRef<'_>>> {
    let mut after_length = record;
    let header_length = usize::try_from(read_varint(&mut after_length)?).ok()?;
    let types_start = record.len() - after_length.len();
    let mut serial_types = record.get(types_start..header_length)?;
    let mut body = record.get(header_length..)?;

    let mut values = Vec::new();
    while !serial_types.is_empty() {
        let serial_type = usize::try_from(read_varint(&mut serial_types)?).ok()?;
        values.push(read_value(serial_type, &mut body)?);
    }
    if values.is_empty() || !body.is_empty() {
        return None;
    }
    Some(values)
}

/// Reads a value of this serial type from the start of `body`, and advances `body` past it.
fn read_value<'a>(serial_type: usize, body: &mut &'a [u8]) -> Option<ValueRef<'a>> {
    let value = match serial_type {
        0 => ValueRef::Null,
        1..=6 => {
            let bytes = body.split_off(..INTEGER_SIZES[serial_type - 1])?;
            ValueRef::Integer(signed_big_endian(bytes))
        }
        7 => {
            let bytes = body.split_off(..8)?;
            ValueRef::Real(f64::from_be_bytes(*bytes.first_chunk()?))
        }
        8 => ValueRef::Integer(0),
        9 => ValueRef::Integer(1),
        // These two are reserved, and never appear in a healthy file.
        10 | 11 => return None,
        // The remaining serial types encode a length. Even ones are blobs, and odd ones are texts.
        _ => {
            let bytes = body.split_off(..(serial_type - 12) / 2)?;
            if serial_type.is_multiple_of(2) { ValueRef::Blob(bytes) } else { ValueRef::Text(bytes) }
        }
    };
    Some(value)
}

/// Decodes an integer of one to eight bytes in two's complement.
fn signed_big_endian(bytes: &[u8]) -> i64 {
    let is_negative = bytes[0] >= 0x80;
    let mut value = if is_negative { -1 } else { 0 };
    for byte in bytes {
        value = value << 8 | i64::from(*byte);
    }
    value
}
