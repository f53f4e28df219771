"""A numba pipeline for functions that count no references and yet may return a view."""

from typing import Any

from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.typed_passes import NopythonTypeInference


@register_pass(mutates_CFG=True, analysis_only=False)
class _InferenceWithViews(NopythonTypeInference):  # type: ignore[misc]
    _name = "tagtide_inference_with_views"

    def run_pass(self, state: Any) -> Any:
        # Without counting, this pass refuses to return an array. A view by `part` needs no count.
        lean, state.targetctx = state.targetctx, state.targetctx.subtarget(enable_nrt=True)
        changed = super().run_pass(state)
        state.targetctx = lean
        return changed


class LeanPipeline(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_InferenceWithViews if stage is NopythonTypeInference else stage, description)
            for stage, description in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
