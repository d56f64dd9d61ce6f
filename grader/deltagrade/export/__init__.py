"""From the gradebook back to the LMS: its own grade sheet filled in, and feedback zipped for upload."""

from deltagrade.export.filling import ExportReport, export_sheet, export_sheets
from deltagrade.export.uploads import zip_feedback

__all__ = ["ExportReport", "export_sheet", "export_sheets", "zip_feedback"]
