"""What to tell a user when a compiled library will not load. It imports none itself."""


def cannot_load(error: ImportError) -> str:
    # numpy explains at length, and ends with the cause.
    cause = str(error).strip().rpartition("\n")[2]
    text = f"a library cannot be loaded ({cause})"
    if "DLL load failed" in str(error):
        return f"{text}: install the Microsoft Visual C++ Redistributable for this version of Windows"
    return f"{text}: install Ripieno again"
