"""Writes pixels as the DICOM files that imaging systems export."""

import gdcm
import numpy as np
import pydicom
from pydicom import uid

PATIENT = {"PatientName": "Zzyzx^Quux", "PatientID": "ID90210X", "StudyDate": "19870612"}


def write_dicom(path, pixels, interpretation="MONOCHROME2", bits=None, **elements):
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
    dataset.set_pixel_data(pixels, interpretation, bits or 8 * pixels.itemsize)
    dataset.update(PATIENT | elements)
    dataset.save_as(path, enforce_file_format=True)
    return path


def lookup_table(entries, first=0, bits=16, word="<u2", vr="OW"):
    """A sequence of one table. With `word` "u1", its entries are packed two to a word."""
    table, data = pydicom.Dataset(), np.asarray(entries).astype(word).tobytes()
    table.add_new("LUTDescriptor", "US", [len(entries), first, bits])
    table.add_new("LUTData", vr, data if vr == "OW" else np.frombuffer(data, "<u2").tolist())
    return [table]


def flat_blocks_jpeg(means):
    """A 12-bit JPEG, by ITU T.81, in which each 8 x 8 block is one tone of `means`.

    A block is its DC difference and an end-of-block code. Every DC category has a 4-bit code.
    """

    def segment(marker, *content):
        return bytes([0xFF, marker, 0, len(content) + 2, *content])

    bits = ""
    for step in np.diff(means.ravel().astype(int), prepend=2048).tolist():
        size = step.bit_length()
        amplitude = f"{step if step > 0 else step + 2**size - 1:0{size}b}" if size else ""
        bits += f"{size:04b}{amplitude}0"
    bits += "1" * (-len(bits) % 8)
    height, width = (divmod(8 * side, 256) for side in means.shape)
    return b"".join(
        [
            b"\xff\xd8",
            segment(0xDB, 0, *[8] * 64),
            segment(0xC1, 12, *height, *width, 1, 1, 0x11, 0),
            segment(0xC4, 0x00, 0, 0, 0, 13, *[0] * 12, *range(13)),
            segment(0xC4, 0x10, 1, *[0] * 15, 0),
            segment(0xDA, 1, 1, 0, 0, 63, 0),
            int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0"),
            b"\xff\xd9",
        ]
    )


def replace_pixel_data(path, syntax, frame):
    dataset = pydicom.dcmread(path)
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = pydicom.encaps.encapsulate([frame])
    dataset["PixelData"].is_undefined_length = True
    dataset.save_as(path, implicit_vr=False, little_endian=True, force_encoding=True)
    return path


def compress(path, syntax):
    reader, change, writer = (
        gdcm.ImageReader(),
        gdcm.ImageChangeTransferSyntax(),
        gdcm.ImageWriter(),
    )
    reader.SetFileName(str(path))
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(getattr(gdcm.TransferSyntax, syntax)))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer.SetFileName(str(path))
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
    return path
