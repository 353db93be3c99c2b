"""The same trials come out of every program's layout, and a damaged file is no traceback."""

import gzip
import io
import struct
import zipfile
import zlib

import numpy as np
import pandas as pd
import pytest
import scipy.io
from helpers import REFERENCE
from lab_layouts import FLAGS, LAYOUTS, folders, generated
from sortal.study import SortalError, import_files, load
from sortal.study.files import decoded
from sortal.study.tables.reader import Reading, read_table

FILES = REFERENCE / "imports"
every_layout = pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.__name__)


def trials_in(study):
    dataset = load(study)
    names = [*dataset.design.between, *dataset.design.dimensions]
    return (
        dataset.trials[["participant", *names, "label", "response", "rt"]]
        .astype(object)
        .fillna("")
        .to_numpy()
        .tolist()
    )


@every_layout
def test_a_generated_study_comes_back_from_each_layout(tmp_path, layout):
    for seed in range(4):
        (folder := tmp_path / str(seed)).mkdir()
        path, flags = layout(table := generated(seed), folder)
        account = import_files(folder / "study", [path], **FLAGS | flags)
        expected = (
            table.drop(columns="trial").assign(rt=table["rt"] / 1000).astype(object).fillna("")
        )
        assert trials_in(folder / "study") == expected.to_numpy().tolist()
        assert not any(
            "restarts" in warning or "real ID" in warning for warning in account.warnings
        )


@every_layout
def test_a_damaged_file_is_read_or_refused(tmp_path, layout):
    path, flags = layout(generated(0), tmp_path)
    file = (
        path if path.is_file() else max(path.rglob("*.*"), key=lambda found: found.stat().st_size)
    )
    whole, rng, n_trials = file.read_bytes(), np.random.default_rng(0), len(generated(0))
    n_refused = 0
    for attempt in range(12):
        start = int(rng.integers(len(whole)))
        end = len(whole) if attempt % 3 == 0 else start + int(rng.integers(9))
        file.write_bytes(
            whole[:start] + rng.bytes((end - start) * (attempt % 3 == 1)) + whole[end:]
        )
        with pytest.raises(SortalError):  # with no flags, the error is the proposal
            import_files(tmp_path / "study", [path])
        try:
            account = import_files(tmp_path / "study", [path], dry_run=True, **FLAGS | flags)
            assert account.n_trials <= n_trials
        except SortalError:
            n_refused += 1
    assert n_refused and not (tmp_path / "study").exists()


def test_skipped_files_are_counted(tmp_path):
    path, flags = folders(table := generated(0), tmp_path)
    said = " ".join(import_files(tmp_path / "study", [path], **FLAGS | flags).warnings)
    n_people = table["subject"].nunique()
    assert f"Skipped {n_people} files (empty)" in said
    assert f"Skipped {n_people} files (Excel's" in said


def test_a_folder_with_tables_of_its_own_is_not_searched_further(tmp_path):
    (tmp_path / "all" / "old").mkdir(parents=True)
    generated(0).to_csv(tmp_path / "all" / "new.csv", index=False)
    generated(1).to_csv(tmp_path / "all" / "old" / "pilot.csv", index=False)
    account = import_files(tmp_path / "study", [tmp_path / "all"], **FLAGS)
    assert account.n_trials == len(generated(0))
    assert "Skipped 1 file (in a subfolder" in " ".join(account.warnings)


def test_the_examples_of_each_program(tmp_path):
    def counts(name, **flags):
        account = import_files(tmp_path / "study", [FILES / name], dry_run=True, **flags)
        return len(account.added), account.n_trials

    numbered = {"participant": "filename", "label": "cat", "response": "resp", "nominal": "n"}
    for name, columns in (("headerless.txt", "id,n,cat,resp,rt"), ("matrix.mat", "n,cat,resp,rt")):
        assert counts(name, columns=columns, **numbered) == (1, 12)
        with pytest.raises(SortalError, match=r"has no header.*--columns"):
            counts(name, **numbered)
    flags = {"columns": "id,n,time,data", "split": "data=phase,x,cat,resp,rt", "continuous": "x"}
    assert counts("psiturk.csv", participant="id", label="cat", response="resp", **flags) == (2, 16)


def test_a_file_that_r_itself_wrote():
    assert read_table(FILES / "trials.RData").columns == {
        "id": ["007", "007", "Zoë"],
        "trial": ["1", "2", "3"],
        "cat": ["B", "", "A"],
        "ok": ["True", "False", ""],
        "rt": ["0.512", "", "2"],
    }


def test_one_of_several_variables_is_named(tmp_path):
    scipy.io.savemat(tmp_path / "two.mat", {"a": np.eye(3), "b": np.ones((4, 3))})
    with pytest.raises(SortalError, match=r"several tables \(a, b\).*--sheet"):
        read_table(tmp_path / "two.mat")


def test_a_matlab_file_that_crashes_scipy_is_refused(tmp_path, capfd):
    data = bytearray((FILES / "matrix.mat").read_bytes())
    data[176] = 200  # the type of the matrix's numbers
    (tmp_path / "a.mat").write_bytes(data)
    with pytest.raises(SortalError, match="cannot be read as a file of MATLAB"):
        read_table(tmp_path / "a.mat")
    assert capfd.readouterr().err == ""
    assert len(read_table(FILES / "matrix.mat", Reading(header=list("abcd")))) == 12


def packed_zeros(size):
    """The start of a zlib stream. A fully flushed piece stands alone, so it can be repeated."""
    packer, piece = zlib.compressobj(1), bytes(10**7)
    first, later = (packer.compress(piece) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + later * (size // len(piece) - 1)


@pytest.mark.slow
def test_a_file_that_would_expand_past_the_limits_is_refused(tmp_path):
    (tmp_path / "a.rds").write_bytes(gzip.compress(bytes(10**7), 1) * 51)
    packed = packed_zeros(510_000_000)
    header = (FILES / "matrix.mat").read_bytes()[:128]
    (tmp_path / "a.mat").write_bytes(header + struct.pack("<II", 15, len(packed)) + packed)
    with zipfile.ZipFile(book := io.BytesIO(), "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b"")
        archive.filelist[0].file_size = 2 * 10**9
    (tmp_path / "a.xlsx").write_bytes(book.getvalue())
    for path in (*tmp_path.iterdir(), FILES / "two-billion-rows.rds"):
        with pytest.raises(SortalError, match="unpacks to more"):
            read_table(path)


@pytest.mark.parametrize(
    ("name", "encoding", "word"),
    [("macroman.csv", "MacRoman", "Vögel"), ("cp1251.csv", "Windows-1251", "квадрат")],
)
def test_another_encoding_is_read_and_named(tmp_path, name, encoding, word):
    flags = {"participant": "id", "label": "cat", "response": "resp", "nominal": "pat"}
    (warning,) = import_files(tmp_path / "study", [FILES / name], **flags).warnings
    assert f"read as {encoding}" in warning and word in warning
    assert word in load(tmp_path / "study").trials.to_numpy()


@pytest.mark.parametrize("encoding", ["cp1252", "cp1250", "utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_read_rightly_and_a_guess_is_never_silent(encoding):
    for word in ("Zoë", "früh", "weiß", "café", "45°", "It’s", "plain"):
        table = pd.DataFrame({"id": range(30), "shape": [word, "plain"] * 15})
        for text in (table.to_csv(), table[:3].to_csv()):
            found, notices = decoded(data := text.encode(encoding), FILES)
            assert found == text or encoding.startswith("cp")
            assert bool(notices) == (data.decode("utf-8-sig", "replace") != text)
            assert decoded(data, FILES, encoding) == (text, [])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_western_words_are_read_rightly(encoding):
    """A short Windows-1252 file is still misread if one of the `unsure` is its only accent."""
    unsure = () if encoding == "cp1252" else ("Zoë", "año", "naïve", "weiß")
    for word in ("früh", "blå", "café", "não", "Åsa", "45°", "£5", *unsure):
        table = pd.DataFrame({"id": range(30), "shape": [word, "plain"] * 15})
        for text in (table.to_csv(), table[:3].to_csv()):
            assert decoded(text.encode(encoding), FILES)[0] == text


def test_two_spellings_of_an_accent_in_a_workbook_are_one_value():
    cells = [
        cell for column in read_table(FILES / "nfd-once.xlsx").columns.values() for cell in column
    ]
    assert any(not cell.isascii() for cell in cells)
    assert not any("\u0300" <= letter <= "\u036f" for cell in cells for letter in cell)
