"""What to tell a user when a compiled library will not load. It imports none itself."""


def cannot_load(error: ImportError) -> str:
    text = f"a library cannot be loaded ({error})"
    if "DLL load failed" in str(error):
        return f"{text}: install the Microsoft Visual C++ Redistributable for this version of Windows"
    return f"{text}: install Ripieno again"
