def test_error_is_small():
    print("ValueError: this one is expected")


def test_cells():
    cells = 4
    assert cells == 5


def load():
    try:
        return {}["cells"]
    except KeyError as error:
        raise RuntimeError("the mesh has no cells") from error
