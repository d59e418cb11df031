"""Cells that a spreadsheet will show as they are."""


def as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.startswith(tuple("=+-@\t\r")) else cell
