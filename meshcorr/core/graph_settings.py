"""The choices of `meshcorr graph`."""

NODE_ARCHITECTURES = ("monet", "gcn", "dcnn", "chebnet")
NODE_EPOCHS = 200
SCALINGS = ("auto", "rows", "columns")
IMAGE_ARCHITECTURES = ("monet", "chebnet", "lenet")
IMAGE_GRAPHS = ("grid", "quarter-grid", "superpixels")
IMAGE_EPOCHS = 6
IMAGE_SIDES = (8, 64)
"""The least and the most pixels."""
SUPERPIXELS = 75
SUPERPIXEL_RANGE = (36, 600)
