"""Unchanged spconv 2.x models. Import this only once the user has imported spconv."""

from .operators import TRANSLATIONS
from .tracing import traceable
from .voxel_count import check_voxel_count, with_dynamic_voxel_count

__all__ = ["TRANSLATIONS", "check_voxel_count", "traceable", "with_dynamic_voxel_count"]
