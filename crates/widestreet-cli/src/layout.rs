//! Text that reads well in a terminal of 80 columns.

use unicode_width::UnicodeWidthStr;

const WIDTH: usize = 80;
/// A longer name from a file is cut short.
const NAME_WIDTH: usize = 24;
const PAIRED_WIDTH: usize = 20;
/// Titles up to this long line up across paragraphs.
const TITLE_WIDTH: usize = 9;
const GAP: usize = 2;

/// A name from a file, safe to show: short, and without anything that would drive the terminal.
pub fn name(text: &str) -> String {
    clipped(text, NAME_WIDTH)
}

/// The same for two names that share a cell.
pub fn pair(first: &str, between: &str, second: &str) -> String {
    clipped(first, PAIRED_WIDTH) + between + &clipped(second, PAIRED_WIDTH)
}

fn clipped(text: &str, width: usize) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        if shown.width() >= width {
            return shown + "…";
        }
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ if unicode_normalization::char::is_combining_mark(character) => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

/// The first few items, and how many more there are.
pub fn few(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = Vec::from_iter(items.by_ref().take(most)).join(", ");
    match items.count() {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

pub fn percent(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}

pub fn four_decimals(value: f64) -> String {
    format!("{value:.4}")
}

/// Each text beside its title.
pub fn titled(lines: &[(String, String)]) -> String {
    let indent = lines.iter().map(|(title, _)| title.width()).fold(TITLE_WIDTH, usize::max) + GAP;
    Vec::from_iter(lines.iter().map(|(title, text)| hanging(title, text, indent, WIDTH))).join("\n")
}

/// A message after its `title`, in lines of at most `width` where its words allow.
pub fn wrapped(title: &str, text: &str, width: usize) -> String {
    hanging(title, text, title.width() + 1, width)
}

/// `text` after `title`, broken between its phrases, or within one that is longer than a line.
fn hanging(title: &str, text: &str, indent: usize, width: usize) -> String {
    let words = Vec::from_iter(text.split(' '));
    let phrases = words.chunk_by(|word, _| !word.ends_with([',', ';']));
    let pieces = phrases.flat_map(|words| match words.join(" ") {
        phrase if indent + phrase.width() <= width => vec![phrase],
        _ => words.iter().map(|&word| word.to_owned()).collect(),
    });
    let (mut lines, mut used) = (pad(title, indent), indent);
    for piece in pieces {
        if used > indent && used + 1 + piece.width() > width {
            lines += &format!("\n{:indent$}", "");
            used = indent;
        } else if used > indent {
            lines.push(' ');
            used += 1;
        }
        lines += &piece;
        used += piece.width();
    }
    lines
}

/// Cells in columns, under a row of headings.
pub struct Grid {
    rows: Vec<Vec<String>>,
    /// So many columns come first and hold text. The others hold numbers.
    n_text: usize,
}

impl Grid {
    pub fn new<S: Into<String>>(headings: impl IntoIterator<Item = S>, n_text: usize) -> Self {
        Self { rows: vec![headings.into_iter().map(Into::into).collect()], n_text }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub fn fits(&self) -> bool {
        self.widths().iter().map(|width| width + GAP).sum::<usize>() <= WIDTH + GAP
    }

    pub fn render(&self) -> String {
        let widths = self.widths();
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).enumerate().map(|(at, (cell, &width))| {
                let room = " ".repeat(width - cell.width());
                if at < self.n_text { format!("{cell}{room}") } else { room + cell }
            });
            Vec::from_iter(cells).join(&" ".repeat(GAP)).trim_end().to_owned()
        };
        Vec::from_iter(self.rows.iter().map(line)).join("\n")
    }

    fn widths(&self) -> Vec<usize> {
        let width =
            |at| self.rows.iter().filter_map(|row| row.get(at)).map(|it: &String| it.width()).max();
        (0..self.rows[0].len()).filter_map(width).collect()
    }
}

fn pad(text: &str, width: usize) -> String {
    text.to_owned() + &" ".repeat(width.saturating_sub(text.width()))
}
