"""A document's sections as a Word file, without advice on sortal or what is folded away."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from datetime import datetime

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Inches, Pt, RGBColor

from ..figures.chart import Chart
from .document import Block, Bullets, Gallery, Lines, ReportTable, Section, Text, with_citations
from .formats import printed

_WIDTH = 6.5  # inches
_PADDING = 3  # points on either side of a cell's text
_LETTER = 0.64  # ems: a digit's width in the widest of the usual fonts
_MOST_COLUMNS = 24
_FONT_SIZES = {"Normal": 11, "Caption": 10, "Title": 18}
_FONT_SIZES |= {"Heading 1": 14, "Heading 2": 12, "Heading 3": 11}
_EPOCH = (1980, 1, 1, 0, 0, 0)  # so that the same results give the same bytes
_RULE = '<w:{} w:val="single" w:sz="6" w:color="000000"/>'


def word_file(
    title: str,
    sections: Sequence[Section],
    pictures: Mapping[str, bytes],
    numbers: Mapping[int, str],
    *,
    simulated: bool,
) -> bytes:
    """`pictures` has each figure's PNG by its name, and `numbers` the labels of `numbers_of`."""
    document = _new_document(title, simulated)
    for section in sections:
        blocks = [
            block for block in section.blocks if not (isinstance(block, Text) and block.is_advice)
        ]
        if blocks or section.is_part:
            document.add_heading(_xml_safe(section.title), 1 if section.is_part else 2)
        for block in blocks:
            _add(document, block, pictures, numbers)
    buffer, output = io.BytesIO(), io.BytesIO()
    document.save(buffer)
    with zipfile.ZipFile(buffer) as dated, zipfile.ZipFile(output, "w") as undated:
        for name in dated.namelist():
            undated.writestr(
                zipfile.ZipInfo(name, _EPOCH), dated.read(name), zipfile.ZIP_DEFLATED, 1
            )
    return output.getvalue()


def _new_document(title: str, simulated: bool) -> Document:
    document = docx.Document()
    facts, page = document.core_properties, document.sections[0]
    facts.title, facts.author, facts.comments = _xml_safe(title)[:255], "", ""
    facts.created = facts.modified = datetime(*_EPOCH)
    page.left_margin = page.right_margin = Inches(1)
    for name, size in _FONT_SIZES.items():
        font = document.styles[name].font
        font.name, font.size, font.color.rgb = "Times New Roman", Pt(size), RGBColor(0, 0, 0)
        fonts = document.styles[name].element.rPr.rFonts
        for theme in ("asciiTheme", "hAnsiTheme", "eastAsiaTheme", "cstheme"):  # these would win
            fonts.attrib.pop(qn(f"w:{theme}"), None)
        font.bold = name not in ("Normal", "Caption")
    if simulated:
        page.header.paragraphs[0].text = "SIMULATED DATA: no person gave these responses"
    document.add_heading(_xml_safe(title), 0)
    return document


def _xml_safe(text: str) -> str:
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "", text)


def _add(
    document: Document, block: Block, pictures: Mapping[str, bytes], numbers: Mapping[int, str]
) -> None:
    label = numbers.get(id(block), "")
    match block:
        case Text():
            pieces = with_citations(block, numbers)
            text = "".join(
                piece if isinstance(piece, str) else numbers[id(piece)] for piece in pieces
            )
            document.add_paragraph(_xml_safe(text))
        case Bullets() | Lines():
            if isinstance(block, Bullets):
                document.add_heading(block.title, 3)
            is_numbered = isinstance(block, Bullets) and block.is_numbered
            for line in block.lines:
                document.add_paragraph(
                    _xml_safe(line), "List Number" if is_numbered else "List Bullet"
                )
        case ReportTable() if len(block.frame.columns) > _MOST_COLUMNS:
            where = f"It is too wide for a page: see tables/{block.name}.csv."
            _caption(document, label, f"{block.caption} {where}")
        case ReportTable():
            _caption(document, label, block.caption)
            _table(document, block)
        case Chart():
            _caption(document, label, block.caption)
            document.add_picture(io.BytesIO(pictures[block.name]), Inches(_WIDTH))
        case Gallery():
            names = "; ".join(name for _, name in block.pictures)
            _caption(document, "", f"{block.caption} From the left: {names}.")
            row = document.add_paragraph()
            for picture, _ in block.pictures:
                picture.save(buffer := io.BytesIO(), "PNG")
                row.add_run(" ").add_picture(buffer, Inches(0.95))


def _caption(document: Document, label: str, text: str) -> None:
    paragraph = document.add_paragraph(style="Caption")
    paragraph.paragraph_format.keep_with_next = True
    paragraph.add_run(label and f"{label}. ").bold = True
    paragraph.add_run(_xml_safe(text))


def _table(document: Document, block: ReportTable) -> None:
    """With rules above and below it and under its headings, as journals ask."""
    headings, numeric, rows = printed(block.frame, block.is_verbatim)
    table = document.add_table(0, len(headings))
    table.autofit = False
    rules = "".join(map(_RULE.format, ("top", "bottom")))
    margins = "".join(
        f'<w:{side} w:w="{20 * _PADDING}" w:type="dxa"/>' for side in ("left", "right")
    )
    layout = table._tbl.tblPr.tblLayout  # the schema puts borders before it, and margins after
    layout.addprevious(parse_xml(f"<w:tblBorders {nsdecls('w')}>{rules}</w:tblBorders>"))
    layout.addnext(parse_xml(f"<w:tblCellMar {nsdecls('w')}>{margins}</w:tblCellMar>"))
    letters = [
        max(*(min(len(row[n]), 24) for row in rows), *map(len, heading.split()), 3)
        for n, heading in enumerate(headings)
    ]
    # The type shrinks until no number has to be broken.
    room = 72 * _WIDTH - 2 * _PADDING * len(letters)
    size = max(5, min(9, int(2 * room / (_LETTER * sum(letters))) / 2))
    widths = [
        Pt(2 * _PADDING + min(_LETTER * size, room / sum(letters)) * count) for count in letters
    ]
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    for place, texts in enumerate([headings, *rows]):
        for cell, text, is_number in zip(table.add_row().cells, texts, numeric, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph.add_run(_xml_safe(text)).font.size = Pt(size)
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if is_number else WD_ALIGN_PARAGRAPH.LEFT
            paragraph.paragraph_format.space_after = Pt(1)
            paragraph.paragraph_format.keep_with_next = place < min(len(rows), 20)
            if place == 0:
                cell._tc.get_or_add_tcPr().append(
                    parse_xml(f"<w:tcBorders {nsdecls('w')}>{_RULE.format('bottom')}</w:tcBorders>")
                )
    document.add_paragraph()
