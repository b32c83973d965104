from opg import dentition


def test_classes_are_background_then_fdi_ascending_then_implant():
    classes = [dentition.detection_class("tooth", fdi) for fdi in (11, 18, 21, 48)]
    assert classes == [1, 8, 9, 32]
    assert dentition.detection_class("implant", 36) == 33


def test_the_corners_of_universal_numbering():
    assert [dentition.universal_number(fdi) for fdi in (18, 11, 28, 38, 48)] == [1, 8, 16, 17, 32]


def test_mirroring_reverses_each_arch():
    for arch in dentition.ARCHES:
        assert [dentition.mirror_site(fdi) for fdi in arch] == list(reversed(arch))
