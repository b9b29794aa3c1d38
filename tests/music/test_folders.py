from pathlib import Path

from ripieno.music.files.read import read_many


def test_relative_paths_are_read_from_the_present_folder_each_time(tmp_path, monkeypatch):
    for letter in "CD":
        (tmp_path / letter).mkdir()
        monkeypatch.chdir(tmp_path / letter)
        for n in range(16):  # enough for worker processes
            Path(f"{n}.abc").write_text(f"X:1\nT:{letter}\nL:1/4\nK:C\nCDEF|\n", "utf-8")
        assert [score.title for score in read_many([Path()])[0]] == [letter] * 16
