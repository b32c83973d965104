"""Writes pixels as the DICOM files that imaging systems export."""

import gdcm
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
