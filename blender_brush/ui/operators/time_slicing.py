"""Long operators that need Blender's data, and so run on the main thread in time slices."""

import time
from collections.abc import Generator

import bpy
from bpy.types import Context, Event, Operator

from .error_reporting import report_errors

TIME_SLICE_SECONDS = 0.5  # Of work, between Blender's chances to redraw and to handle Esc.
TIMER_INTERVAL_SECONDS = 0.01


class TimeSlicedOperator(Operator):
    """Shows its progress in the status bar, and blocks every event but Esc, which cancels it."""

    def start_steps(self, context: Context, steps: Generator[str, None, None]) -> set[str]:
        """Run a generator that yields a description of each step, and return the operator's result.

        It runs to its end here if a script called the operator, or if it takes one time slice.
        """
        self._steps = steps
        result = self._run_time_slice(context)
        if result == {"RUNNING_MODAL"}:
            manager = context.window_manager
            self._timer = manager.event_timer_add(TIMER_INTERVAL_SECONDS, window=context.window)
            manager.modal_handler_add(self)
        return result

    def modal(self, context: Context, event: Event) -> set[str]:
        result = {"CANCELLED"}
        try:
            if event.type == "TIMER":
                result = self._run_time_slice(context)
            elif event.type != "ESC":
                result = {"RUNNING_MODAL"}
        finally:
            if result != {"RUNNING_MODAL"}:
                self.cancel(context)
        return result

    def cancel(self, context: Context) -> None:
        self._steps.close()
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)

    @report_errors
    def _run_time_slice(self, context: Context) -> set[str]:
        is_interactive = self.options.is_invoke and not bpy.app.background
        deadline = time.monotonic() + TIME_SLICE_SECONDS
        for description in self._steps:
            if is_interactive and time.monotonic() > deadline:
                context.workspace.status_text_set(f"{description}. Esc to cancel")
                return {"RUNNING_MODAL"}
        return {"FINISHED"}
