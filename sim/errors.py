"""Errors of the tools that run a design."""


class ToolError(RuntimeError):
    """A simulator, synthesis tool or extra is missing, too old or would not run."""


class DesignHang(RuntimeError):
    """The design stopped answering."""
