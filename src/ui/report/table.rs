//! Aligned columns without borders.

use unicode_width::UnicodeWidthStr;

use crate::model::text::one_line;

const GAP: usize = 2;

pub struct Table {
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A heading that starts with `>` makes its column right-aligned.
    pub fn new<const N: usize>(headings: [&str; N]) -> Self {
        Self { headings: headings.map(str::to_owned).into(), rows: Vec::new() }
    }

    pub fn row<const N: usize>(&mut self, cells: [String; N]) {
        self.rows.push(cells.into());
    }

    /// Its lines with these rows. It goes through them twice and keeps none: a pass may list 100,000 actions.
    pub fn lines<R: AsRef<[String]>, I: Iterator<Item = R> + Clone>(
        &self,
        rows: I,
    ) -> impl Iterator<Item = String> + use<R, I> {
        let titles: Vec<_> = self.headings.iter().map(|heading| heading.trim_start_matches('>').to_owned()).collect();
        let column = |(heading, title): (&String, &String)| Column {
            width: title.width().max(1),
            is_right_aligned: heading != title,
        };
        let mut columns: Vec<_> = self.headings.iter().zip(&titles).map(column).collect();
        for row in rows.clone() {
            for (column, cell) in columns.iter_mut().zip(row.as_ref()) {
                column.width = column.width.max(one_line(cell).width());
            }
        }
        std::iter::once(line(&columns, &titles)).chain(rows.map(move |row| line(&columns, row.as_ref())))
    }
}

impl std::fmt::Display for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.lines(self.rows.iter()).try_for_each(|line| f.write_str(&line))
    }
}

struct Column {
    width: usize,
    is_right_aligned: bool,
}

fn line(columns: &[Column], cells: &[String]) -> String {
    let mut line = String::new();
    for (column, cell) in columns.iter().zip(cells) {
        let cell = one_line(cell);
        let padding = column.width.saturating_sub(cell.width());
        let before = if column.is_right_aligned { padding } else { 0 };
        line.extend(std::iter::repeat_n(' ', before));
        line.push_str(&cell);
        line.extend(std::iter::repeat_n(' ', padding - before + GAP));
    }
    line.truncate(line.trim_end().len());
    line + "\n"
}
