from tilewright.core.files import check_destination, save_text


def test_a_link_to_itself_is_replaced_like_any_file(tmp_path):
    (path := tmp_path / "report").symlink_to("report")
    check_destination(path, [tmp_path / "kernel.cpp"])
    save_text(path, "text")
    assert path.read_text() == "text"
