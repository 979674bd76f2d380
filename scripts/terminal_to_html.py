"""Turns the output of `tmux capture-pane -ep` into a page that looks like a terminal.

Usage: terminal_to_html.py dark|light < capture > page.html
"""

import html
import re
import sys
import unicodedata
from dataclasses import dataclass

# Background, text, then the colours 0 to 7.
THEMES = {
    "dark": "#14171f #d9dde6 #14171f #f47272 #5fcf8f #e6bb45 #5b9bf5 #c792ea #56c2d6 #d9dde6",
    "light": "#ffffff #1a1a1a #000000 #cd3131 #107c10 #949800 #0451a5 #bc05bc #0598bc #555555",
}


@dataclass
class Pen:
    colour: int | None = None
    bold: bool = False
    dim: bool = False
    reverse: bool = False

    def after(self, codes: str) -> "Pen":
        pen = Pen(**vars(self))
        for code in re.sub(r"38;5;(\d)\b", r"3\1", codes).split(";"):
            match int(code or 0):
                case 0:
                    pen = Pen()
                case 1:
                    pen.bold = True
                case 2:
                    pen.dim = True
                case 7:
                    pen.reverse = True
                case 39:
                    pen.colour = None
                case number if 30 <= number <= 37:
                    pen.colour = number - 30
        return pen

    def css(self, theme: list[str]) -> str:
        paper, ink = theme[0], theme[1] if self.colour is None else theme[2 + self.colour]
        if self.reverse:
            paper, ink = ink, paper
        alpha, weight = "90" if self.dim else "", 700 if self.bold else 400
        return f"color:{ink}{alpha};background:{paper};font-weight:{weight}"


def cells(capture: str, theme: list[str]) -> str:
    pen, page = Pen(), ""
    for codes, letter in re.findall(r"\x1b\[([\d;]*)m|(.)", capture.rstrip("\n"), re.DOTALL):
        if not letter:
            pen = pen.after(codes)
        elif letter == "\n":
            page += "<br>"
        else:
            width = 2 if unicodedata.east_asian_width(letter) in "WF" else 1
            page += f'<i style="width:{width * 9}px;{pen.css(theme)}">{html.escape(letter)}</i>'
    return page


def main() -> None:
    theme = THEMES[sys.argv[1]].split()
    style = (
        f"body{{margin:14px;background:{theme[0]};"
        "font:15px/18px 'DejaVu Sans Mono',monospace;white-space:pre}"
        "i{display:inline-block;height:18px;vertical-align:top;font-style:normal}"
    )
    body = cells(sys.stdin.read(), theme)
    print(f"<!doctype html><meta charset=utf-8><style>{style}</style><body>{body}")


if __name__ == "__main__":
    main()
