"""The paper's pipeline: U-Net, Mask R-CNN, Eq. 1 or NMS, area fractions."""
