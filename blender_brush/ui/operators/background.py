"""Long operators: a child process does the work, while Blender stays usable and shows progress."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event, Operator

from ..redraw import redraw_3d_views
from .error_reporting import report_errors

if TYPE_CHECKING:
    from ...training.subprocess_job import SubprocessJob

POLL_INTERVAL_SECONDS = 1.0

# The jobs that have neither been collected nor stopped, by their operators' `job_name`.
running_jobs: "dict[str, SubprocessJob]" = {}


def _stop_job(job_name: str) -> None:
    if job := running_jobs.pop(job_name, None):
        job.stop_process()


class BackgroundOperator(Operator):
    """Runs a job named `job_name`. Without a window, the operator blocks until the job ends.

    It passes every event on. In particular Esc, which also closes menus and stops playback, does
    not discard the training: only the Cancel button does.
    """

    job_name = ""

    def prepare_job(self, context: Context) -> tuple[str, dict[str, Any]]:
        """Return the core function, as MODULE:FUNCTION, and its keyword arguments."""
        raise NotImplementedError

    def apply_result(self, context: Context, result: Any) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set(f"{cls.bl_label} is already running: wait for it, or press Cancel")
        return cls.job_name not in running_jobs

    @report_errors
    def execute(self, context: Context) -> set[str]:
        from ...training.subprocess_job import SubprocessJob

        self._job = SubprocessJob(*self.prepare_job(context))
        running_jobs[self.job_name] = self._job
        if bpy.app.background:
            return self._collect_result(context)
        window_manager = context.window_manager
        self._timer = window_manager.event_timer_add(POLL_INTERVAL_SECONDS, window=context.window)
        window_manager.modal_handler_add(self)
        redraw_3d_views()
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        if running_jobs.get(self.job_name) is not self._job:
            self._stop_showing_progress(context)
            return {"CANCELLED"}
        previous_percentage = round(100 * self._job.progress)
        if not self._job.poll_progress():
            self._stop_showing_progress(context)
            return self._collect_result(context)
        if round(100 * self._job.progress) != previous_percentage:
            context.workspace.status_text_set(f"{self.bl_label}: {self._job.progress:.0%}")
            redraw_3d_views("UI")
        return {"PASS_THROUGH"}

    def cancel(self, context: Context) -> None:
        _stop_job(self.job_name)
        self._stop_showing_progress(context)

    @report_errors
    def _collect_result(self, context: Context) -> set[str]:
        del running_jobs[self.job_name]
        self.apply_result(context, self._job.wait_for_result())
        return {"FINISHED"}

    def _stop_showing_progress(self, context: Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw_3d_views("UI")


class BLENDER_BRUSH_OT_cancel_training(Operator):
    """Stop the training. Nothing is saved"""

    bl_idname = "blender_brush.cancel_training"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}

    job_name: StringProperty(name="Job", description="The name of the running job")

    def execute(self, context: Context) -> set[str]:
        if self.job_name in running_jobs:
            _stop_job(self.job_name)
            self.report({"INFO"}, "Training cancelled")
        redraw_3d_views("UI")
        return {"FINISHED"}


def register() -> None:
    bpy.utils.register_class(BLENDER_BRUSH_OT_cancel_training)


def unregister() -> None:
    for job_name in list(running_jobs):
        _stop_job(job_name)
    bpy.utils.unregister_class(BLENDER_BRUSH_OT_cancel_training)
