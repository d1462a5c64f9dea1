"""What Word, Excel and PowerPoint files draw in the same markup, DrawingML: text in shapes, charts and SmartArt."""

from rlm_workbench.context.files.drawingml.charts import chart_lines
from rlm_workbench.context.files.drawingml.diagrams import diagram_lines
from rlm_workbench.context.files.drawingml.text import text_lines

__all__ = ["chart_lines", "diagram_lines", "text_lines"]
