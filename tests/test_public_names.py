"""Programs depend on these names: removing one needs an upgrade step in CHANGELOG.md."""

import onnx_ops
from onnx_ops import converters

NAMES = {
    onnx_ops: """
        Graph InferenceSession SparseTensor adaptive_avg_pool adaptive_max_pool avg_pool
        avg_pool_backward dense_to_sparse get_library_path max_pool max_pool_backward max_unpool
        mode pixel_shuffle pixel_unshuffle sparse_add sparse_conv3d sparse_input
        sparse_inverse_conv3d sparse_max_pool3d sparse_to_dense subm_conv3d voxelize
    """,
    converters: """
        ConversionError UnsupportedOpsError from_onnx from_paddle from_torch
        register_paddle_mapper sample_inputs save_model torch_translation_table verify
    """,
}


def test_the_public_names_are_exactly_these():
    for package, names in NAMES.items():
        assert sorted(package.__all__) == names.split()
        assert all(callable(getattr(package, name)) for name in package.__all__)
