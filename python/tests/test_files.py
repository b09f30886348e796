"""Loading and saving, as Python sees them."""

import os

import numpy as np
import pytest

import ambidex as ax
from support import assert_same


@pytest.mark.parametrize(
    "name", ["a.npy", "a.npz", "a.mat", "a.mtx", "größe.csv", os.fsdecode(b"\xff.npy")], ids=ascii
)
def test_a_view_comes_back(tmp_path, name):
    values = np.arange(12.0).reshape(3, 4) / 7
    ax.save(tmp_path / name, ax.asarray(values).T[::-1])
    assert_same(ax.load(str(tmp_path / name)), values.T[::-1])


def test_numpy_reads_and_writes_the_same_files(tmp_path):
    values = np.arange(6, dtype=np.int16)
    ax.save(tmp_path / "ours", values, format="npy")
    np.savez(tmp_path / "theirs.npz", first=values, second=-values)
    assert_same(ax.load(f"{tmp_path}/theirs.npz:second"), -np.load(tmp_path / "ours"))


def test_options_reach_the_table_reader(tmp_path):
    path = tmp_path / "table.txt"
    path.write_text("9;9;9\n7;1,5;\n8;3;4\n")
    loaded = ax.load(
        path, dtype=ax.float32, delimiter=";", decimal=",", skip_rows=1, skip_columns=1, missing=-1
    )
    assert_same(loaded, np.array([[1.5, -1], [3, 4]], np.float32))
    with pytest.raises(ValueError, match="delimiter"):
        ax.load(path, delimiter=";;")


def test_notes_say_what_was_skipped(tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes(b"gr\xf6\xdfe,width\n1,2\n")
    notes = []
    assert ax.load(path, on_note=notes.append).tolist() == [[1, 2]]
    assert len(notes) == 1
    assert "skipped line 1" in notes[0]


def test_columns_are_chosen_by_name_or_number(tmp_path):
    path = tmp_path / "iris.csv"
    path.write_text("length,width,species\n5.1,3.5,setosa\n4.9,3.0,setosa\n")
    assert ax.load(path, columns=["width", np.int64(1)]).tolist() == [[3.5, 5.1], [3.0, 4.9]]
    assert ax.load(path, columns="width").tolist() == [[3.5], [3.0]]
    assert ax.load(path, columns=range(1, 3)).shape == (2, 2)
    with pytest.raises(ax.FileError, match="count from 1"):
        ax.load(path, columns=[0, 1])
    with pytest.raises(TypeError, match="columns"):
        ax.load(path, columns=[True, False])
    with pytest.raises(ValueError, match="empty"):
        ax.load(path, columns=[])


@pytest.mark.parametrize(
    ("table", "option"),
    [
        ("Country,2020,2021\nFrance,1,2\nSpain,3,4\n", {"skip_rows": 1}),
        ("a,b\n1,2\n#7,8\n3,4\n", {"comments": "#"}),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_skipped_line_that_could_be_data_warns(tmp_path, table, option):
    path = tmp_path / "table.csv"
    path.write_text(table)
    with pytest.warns(UserWarning, match=f"skipped line.*{next(iter(option))}") as caught:
        assert ax.load(path).tolist() == [[1, 2], [3, 4]]
    assert caught[0].filename == __file__
    assert ax.load(path, **option).tolist() == [[1, 2], [3, 4]]


def test_failures_are_the_usual_exceptions(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        ax.load(tmp_path / os.fsdecode(b"absent\xff.npy"))
    with pytest.raises(FileNotFoundError):
        ax.save(tmp_path / "absent" / "a.npy", [1])
    (tmp_path / "cut.npy").write_bytes(b"\x93NUMPY\x01")
    with pytest.raises(ax.FileError, match=r"cut\.npy") as caught:
        ax.load(tmp_path / "cut.npy")
    assert isinstance(caught.value, OSError)
    assert isinstance(caught.value, ValueError)
    with pytest.raises(ValueError, match="null byte"):
        ax.save(tmp_path / "a\0.npy", [1])
