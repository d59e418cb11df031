"""The Python API: one function for each command. Each reads its inputs, calls the stages and writes its result."""

from typing import TYPE_CHECKING

from meshcorr.core.lazy import lazy_names

if TYPE_CHECKING:
    from meshcorr.workflows.evaluation import evaluate as evaluate
    from meshcorr.workflows.evaluation.landmarks import evaluate_landmarks as evaluate_landmarks
    from meshcorr.workflows.graphs.images import graph_images as graph_images
    from meshcorr.workflows.graphs.nodes import graph_nodes as graph_nodes
    from meshcorr.workflows.inspection import info as info
    from meshcorr.workflows.matching import match as match
    from meshcorr.workflows.prediction import predict as predict
    from meshcorr.workflows.preprocessing import preprocess as preprocess
    from meshcorr.workflows.range_mapping import range_maps as range_maps
    from meshcorr.workflows.references import reference as reference
    from meshcorr.workflows.refinement import refine as refine
    from meshcorr.workflows.registration import register as register
    from meshcorr.workflows.retargeting import retarget_texture as retarget_texture
    from meshcorr.workflows.retargeting import retarget_textures as retarget_textures
    from meshcorr.workflows.synthesis import synthesize_bodies as synthesize_bodies
    from meshcorr.workflows.synthesis import synthesize_shapes as synthesize_shapes
    from meshcorr.workflows.training import train as train
    from meshcorr.workflows.transferring import transfer as transfer
    from meshcorr.workflows.viewing import view as view

_MODULES = {
    "info": "inspection",
    "preprocess": "preprocessing",
    "train": "training",
    "predict": "prediction",
    "match": "matching",
    "register": "registration",
    "reference": "references",
    "refine": "refinement",
    "evaluate": "evaluation",
    "evaluate_landmarks": "evaluation.landmarks",
    "retarget_texture": "retargeting",
    "retarget_textures": "retargeting",
    "transfer": "transferring",
    "view": "viewing",
    "synthesize_bodies": "synthesis",
    "synthesize_shapes": "synthesis",
    "range_maps": "range_mapping",
    "graph_nodes": "graphs.nodes",
    "graph_images": "graphs.images",
}
__all__ = list(_MODULES)
__getattr__ = lazy_names(__name__, _MODULES)
