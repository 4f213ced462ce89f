from mmcrmot.io.atomic import atomic_path, write_text


def test_two_writers_with_one_process_id_never_mix_their_files(tmp_path):
    path = tmp_path / "shared.txt"
    with atomic_path(path) as partial, partial.open("w") as file:
        file.write("slow")
        write_text(path, "quick and longer")
        assert path.read_text() == "quick and longer"
    assert path.read_text() == "slow"
    assert list(tmp_path.iterdir()) == [path]
