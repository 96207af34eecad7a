from pathlib import Path

from helpers import weaklink


def test_a_broken_path_is_cured_by_an_edit_that_works(netns):
    Path("a.conf").write_text("server 10.8.0.0 255.255.255.0\ndev tun\nmssfix 1450 # hunter2\n")
    path = ["--set", "path_mtu=1400", "--set", "fragments=dropped"]
    weaklink("advise", "--config", "a.conf", "--cpu", "pi4", *path, "--write", "b.conf", labs=netns)
    assert "mssfix 1372" in Path("b.conf").read_text()
    weaklink("run", "b.conf", "--cpu", "pi4", *path, "--set", "repeats=1", labs=netns)
