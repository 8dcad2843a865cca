import numpy as np
import paddle
from paddle.vision import ops

from tests.paddle_converter.compare import Case, floats, ints


def boxes(*shape, scale=20.0):
    near = floats(*shape, 2, low=0, high=scale / 2)
    return np.concatenate(
        [near, near + floats(*shape, 2, low=scale / 5, high=scale / 2, seed=1)], -1
    )


def odd_boxes(*shape):
    """Boxes of which many have no area, are inside out or are thinner than a pixel."""
    return ints(*shape, 4, low=0, high=5, dtype=np.float32) / 4


def scores(*shape):
    return floats(*shape, low=0, high=1)


def counts(*numbers):
    return np.array(numbers, np.int32)


def multiclass(boxes, scores, rois_num=None):
    # Score threshold, candidates, detections, overlap, normalized, eta, background.
    settings = [
        (0.3, 20, 15, 0.4, True, 1.0, 0),
        (0.1, -1, -1, 0.3, False, 1.0, -1),
        (0.6, 100, 100, 0.0, False, 0.9, 2),
        (2.0, 10, 10, 0.5, True, 1.0, -1),
    ]
    return [paddle._C_ops.multiclass_nms3(boxes, scores, rois_num, *each) for each in settings]


def matrix(boxes, scores):
    return [
        ops.matrix_nms(boxes, scores, 0.3, 0.2, 20, 15, return_index=True),
        ops.matrix_nms(boxes, scores, 0.1, 0.3, -1, -1, True, 1.5, -1, False, return_index=True),
        ops.matrix_nms(boxes, scores, 2.0, 0.0, 10, 10, return_index=True),
    ]


def proposals(*inputs):
    return [
        ops.generate_proposals(*inputs, 30, 8, 0.5, 2.0, pixel_offset=True, return_rois_num=True),
        ops.generate_proposals(*inputs, -1, -1, 0.7, return_rois_num=True),
        ops.generate_proposals(*inputs, min_size=18.0, return_rois_num=True),
    ]


def proposal_inputs(images, height, width):
    return (
        scores(images, 3, height, width),
        floats(images, 12, height, width),
        np.float32([[30, 25], [12, 16], [20, 20]][:images]),
        boxes(height, width, 3),
        scores(height, width, 3, 4),
    )


def yolo(x, sizes):
    return [
        ops.yolo_box(x[:, :16], sizes, [10, 13, 33, 23], 3, 0.4, 8),
        ops.yolo_box(x, sizes, [10, 13, 33, 23], 3, 0.3, 16, False, None, 1.1, True, 0.3),
    ]


def priors(features, image):
    return [
        ops.prior_box(features, image, [4.0]),
        ops.prior_box(
            features, image, [2.0, 9.0], [5.0, 20.0], [2.0, 0.5, 3.0], flip=True, clip=True
        ),
        ops.prior_box(
            *(features, image, [3.0], [6.0], [2.0, 1.0]),
            steps=[4.0, 6.0],
            offset=0.25,
            min_max_aspect_ratios_order=True,
        ),
    ]


def coded(priors, variances, targets, deltas):
    return [
        ops.box_coder(priors, variance, target, code, normalized, axis)
        for variance, normalized in ((variances, True), ([0.1, 0.1, 0.2, 0.2], False))
        for target, code, axis in (
            (targets, "encode_center_size", 0),
            (deltas, "decode_center_size", 0),
            (deltas, "decode_center_size", 1),
        )
    ]


def region_case(name, function):
    return Case(
        name,
        function,
        floats(3, 2, 9, 11),
        boxes(5) - 2,
        counts(2, 0, 3),
        dynamic=[[0, 2, 3], [0], [0]],
        others=[(floats(1, 2, 20, 6), boxes(n), counts(n)) for n in (9, 0)],
    )


def deformable_inputs(images, height, width):
    size = images, (height - 1) // 2 + 1, width - 2
    offsets, mask = (floats(size[0], channels, *size[1:]) for channels in (24, 12))
    return floats(images, 4, height, width), offsets, mask, floats(6, 2, 3, 2)


CASES = [
    Case(
        "yolo_box",
        yolo,
        floats(2, 18, 3, 5),
        np.int32([[24, 40], [50, 30]]),
        dynamic=[[0, 2, 3], [0]],
        others=[(floats(1, 18, 4, 2), np.int32([[64, 32]]))],
        tolerance=1e-4,
    ),
    Case(
        "prior_box",
        priors,
        floats(1, 2, 3, 5),
        floats(1, 3, 20, 32),
        others=[(floats(2, 2, 4, 1), floats(2, 3, 17, 9))],
    ),
    Case("box_coder", coded, boxes(5), scores(5, 4) + 0.1, boxes(3), floats(5, 5, 4), dynamic=[0]),
    Case("nms", ops.nms, boxes(40), dynamic=[0], others=[(boxes(1),), (odd_boxes(60),)]),
    Case(
        "multiclass_nms3",
        multiclass,
        boxes(2, 30),
        scores(2, 4, 30),
        dynamic=[[0, 1], [0, 2]],
        others=[
            (boxes(1, 1), scores(1, 4, 1)),
            (boxes(3, 90), scores(3, 4, 90).round(1)),
            (odd_boxes(2, 50), scores(2, 4, 50)),
        ],
    ),
    Case("multiclass_nms3", multiclass, boxes(20, 3), scores(20, 3), counts(12, 0, 8), dynamic=[0]),
    Case(
        "matrix_nms",
        matrix,
        boxes(2, 30),
        scores(2, 4, 30),
        dynamic=[[0, 1], [0, 2]],
        others=[(boxes(1, 1), scores(1, 4, 1)), (odd_boxes(2, 20), scores(2, 4, 20))],
    ),
    Case(
        "generate_proposals",
        proposals,
        *proposal_inputs(2, 4, 5),
        dynamic=[[0, 2, 3], [0, 2, 3], [0], [0, 1], [0, 1]],
        others=[proposal_inputs(3, 2, 2)],
    ),
    region_case(
        "roi_align",
        lambda *x: [ops.roi_align(*x, (2, 3), 0.5), ops.roi_align(*x, 3, 0.25, 2, aligned=False)],
    ),
    region_case("roi_pool", lambda *x: ops.roi_pool(*x, (2, 3), 0.5)),
    Case(
        "distribute_fpn_proposals",
        lambda x, n: [ops.distribute_fpn_proposals(x, 2, 5, 4, 32, p, n) for p in (False, True)],
        np.concatenate([boxes(4, scale=s) for s in (200, 10, 50)] + [np.float32([[0, 0, 16, 16]])]),
        counts(5, 8),
        dynamic=[0],
        others=[(boxes(3), counts(3))],
    ),
    Case(
        "deformable_conv",
        lambda x, offsets, mask, weight: [
            ops.deform_conv2d(x, offsets, weight, None, [2, 1], [1, 0], [1, 2], 2, 2, each)
            for each in (None, mask)
        ],
        *deformable_inputs(2, 7, 6),
        dynamic=[[0, 2, 3]] * 3 + [[]],
        others=[deformable_inputs(1, 4, 9)],
        tolerance=1e-4,
    ),
]
